/* data_names.h: the names of a binary's variables, and the pointers that the loader puts into its read-only data. */
#pragma once

#include "resolver/symbols/elf_file.h"
#include "resolver/symbols/symtab.h"

struct table_slot {
	uint64_t address;
	const char *name; /* Of the symbol that the loader puts there, or NULL. */
	uint64_t target;  /* Where the slot will point. 0 for a symbol of another binary. */
};

/* Where the data of one object file's section starts. */
struct input_section {
	uint64_t address;
	bool may_be_from_gcc;
};

/* Read-only: threads may share it. It points into the files. */
struct data_names {
	struct symtab *variables;
	VECTOR(struct table_slot) slots;     /* By address. Only those with a relocation. */
	bool has_packed_relocations;	     /* The slots lack those. Such a slot holds its target. */
	VECTOR(struct input_section) inputs; /* By address. Only ARM's mapping symbols show them. */
	uint64_t table_address;		     /* _GLOBAL_OFFSET_TABLE_, or 0. */
};

/* `with_symbols` is the binary itself or its debug file, and `shift` is that file's layout_shift(). */
struct data_names *data_names_read(const struct elf_file *binary, const struct elf_file *with_symbols, uint64_t shift);
void data_names_free(struct data_names *names);

/* NULL if the loader leaves that address alone. */
const struct table_slot *data_names_slot(const struct data_names *names, uint64_t address);

bool section_is_offset_table(const struct elf_section *section);
/* Whether it holds constants that only the loader writes to. */
bool section_is_relocated_constants(const struct elf_section *section);
