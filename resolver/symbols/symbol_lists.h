/* symbol_lists.h: symbols that come as text: kallsyms and perf-PID.map. Lines that make no sense are skipped. */
#pragma once

#include "base/buffer.h"
#include "base/names.h"
#include "resolver/symbols/symtab.h"

/* Read-only once parsed: threads may share it. */
struct kallsyms {
	struct buffer text;
	struct symtab *core;
	VECTOR(struct symtab_entry) of_modules; /* The module's name in brackets follows each name's terminator. */
	struct elf_address text_address, stext_address; /* 0 if it lacks _text or _stext. */
};

/* Takes over the text. NULL if it has no address, as when the kernel hid them from whoever copied it. */
struct kallsyms *kallsyms_parse(struct buffer *text);
/*
 * The symbols of the module at `path`, within its map. The table refers to `kallsyms`. NULL if that has the module at
 * another address, as after another boot or after loading it again.
 */
struct symtab *kallsyms_of_module(const struct kallsyms *kallsyms, const char *path, struct elf_address start,
				  uint64_t size);
void kallsyms_free(struct kallsyms *kallsyms);
DEFINE_DROP(kallsyms, kallsyms_free)

/* The map has no times, so where memory was used again nothing says which of the functions ran. */
struct jit_map {
	struct symtab *functions;
	struct symtab *disputed; /* The addresses to which it gives several names. */
};

/* The tables, which the caller frees, refer to the text, which it changes. */
struct jit_map jit_map_parse(struct buffer *text);
