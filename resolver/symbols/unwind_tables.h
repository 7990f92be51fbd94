/* unwind_tables.h: where functions start and end, by .eh_frame and .ARM.exidx, which stripping leaves in place. */
#pragma once

#include "resolver/symbols/elf_file.h"

struct unwind_tables; /* Read-only once open: threads may share it. */

/* Damaged tables give what can be read. The file must outlive the result. */
struct unwind_tables *unwind_tables_open(const struct elf_file *file);
void unwind_tables_free(struct unwind_tables *tables);

struct code_extent {
	uint64_t size;
	/* The tables describe this code or a direct neighbour, so they would also show a function inside `size`. */
	bool is_described;
};

/* How far the function at `start` can reach, up to `limit` bytes. A binary search. */
struct code_extent unwind_tables_extent(const struct unwind_tables *tables, struct elf_address start, uint64_t limit);
