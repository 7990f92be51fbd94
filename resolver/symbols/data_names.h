/* data_names.h: the names of a binary's variables, and what its global offset table points to. */
#pragma once

#include "resolver/symbols/elf_file.h"
#include "resolver/symbols/symtab.h"

struct table_slot {
	uint64_t address;
	const char
		*name; /* Of the symbol that the loader puts there. If it is NULL, the slot will point to `target`. */
	uint64_t target;
};

/* Read-only: threads may share it. It points into the files. */
struct data_names {
	struct symtab *variables;
	VECTOR(struct table_slot) slots; /* By address. Only those with a relocation. */
	uint64_t table_address;		 /* _GLOBAL_OFFSET_TABLE_, or 0. */
};

/* `with_symbols` is the binary itself or its debug file, and `shift` is that file's layout_shift(). */
struct data_names *data_names_read(const struct elf_file *binary, const struct elf_file *with_symbols, uint64_t shift);
void data_names_free(struct data_names *names);

/* NULL if the loader leaves that address alone. */
const struct table_slot *data_names_slot(const struct data_names *names, uint64_t address);

bool section_is_offset_table(const struct elf_section *section);
