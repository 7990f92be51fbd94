/*
 * jump_tables.h: where a function's switch statements may go, on machines that keep the tables apart from the code.
 * It knows the few sequences that gcc and clang write, and needs no disassembler.
 */
#pragma once

#include "model/code.h"
#include "resolver/symbols/image.h"

/* An entry's target is base + (entry << shift). The table ends at the first that is no case. */
struct jump_table {
	size_t jump; /* The offset of the jump that goes through it. */
	uint64_t address, base;
	size_t entry_size, most_entries;
	unsigned shift;
	bool is_signed;
};
struct jump_tables VECTOR_OF(struct jump_table);

/* One of four-byte entries that count from the table itself. */
struct jump_table jump_table_relative(uint64_t address);

/* Appends one for each jump. The code has the symbol's bytes and ranges. */
void jump_tables_find(struct image *image, const struct symbol *symbol, const struct code *code,
		      struct jump_tables *out);

/* Where an entry leads: inside the function, or into its other part, which is named. False if it is no case. */
bool jump_table_case(struct image *image, const struct symbol *symbol, const struct jump_table *table, size_t index,
		     struct code_place *out);

/*
 * Sets the jumps of the code, which has the symbol's bytes and ranges. A jump's offset may lie within its instruction.
 */
void jump_tables_read(struct image *image, const struct symbol *symbol, struct code *code);
