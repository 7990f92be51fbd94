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
/* The symbols of the module at `path`, within its map. The table refers to `kallsyms`. */
struct symtab *kallsyms_of_module(const struct kallsyms *kallsyms, const char *path, struct elf_address start,
				  uint64_t size);
void kallsyms_free(struct kallsyms *kallsyms);
DEFINE_DROP(kallsyms, kallsyms_free)

/* The table refers to the text, which it changes. Addresses that the map gives to several names get none. */
struct symtab *jit_map_parse(struct buffer *text);
