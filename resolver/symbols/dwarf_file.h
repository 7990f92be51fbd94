/* dwarf_file.h: a binary's source lines and unwinding rules, through libdw. For one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "resolver/symbols/elf_file.h"

struct dwarf_file;

/* Whether it has line tables or unwinding rules that only DWARF sections hold. */
bool dwarf_is_in(const struct elf_file *file);

/* `path`, the file with the DWARF sections, may be NULL. It is read on first use. Both must outlive the result. */
struct dwarf_file *dwarf_file_open(const struct elf_file *binary, const char *path);
void dwarf_file_free(struct dwarf_file *file);

struct source_line {
	struct elf_address address;
	const char *file; /* Lives as long as the dwarf_file. NULL, with line 0, where the compiler names none. */
	uint32_t line;
};

struct source_lines VECTOR_OF(struct source_line);

/* Appends, by address, where the line changes within one function. */
void dwarf_file_lines(struct dwarf_file *file, struct elf_address start, uint64_t size, struct source_lines *out);
/* From .eh_frame or .debug_frame. The caller frees it. NULL if there are no rules for the address. */
Dwarf_Frame *dwarf_file_frame(struct dwarf_file *file, struct elf_address address);
