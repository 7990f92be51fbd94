/* dwarf_file.h: a binary's source lines, inlined calls and unwinding rules, through libdw. For one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "model/code.h"
#include "resolver/symbols/elf_file.h"

struct dwarf_file;

/* Whether it has line tables or unwinding rules that only DWARF sections hold. */
bool dwarf_is_in(const struct elf_file *file);

/*
 * `path`, the file with the DWARF sections, may be NULL. It is read on first use. Both must outlive the result.
 * `shift` is that file's layout_shift(). The functions below take the binary's addresses.
 */
struct dwarf_file *dwarf_file_open(const struct elf_file *binary, const char *path, uint64_t shift);
void dwarf_file_free(struct dwarf_file *file);

/* Sets the lines and frames of the code, which is that of the symbol `name` at `start`. Their names live as long as the
 * file. */
void dwarf_file_source(struct dwarf_file *file, struct elf_address start, const char *name, struct code *code);
/* From .eh_frame or .debug_frame. The caller frees it. NULL if there are no rules for the address. */
Dwarf_Frame *dwarf_file_frame(struct dwarf_file *file, struct elf_address address);
