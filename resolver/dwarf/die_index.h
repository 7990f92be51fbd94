/* die_index.h: which of some DWARF entries covers an address. A zeroed index is empty. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
	size_t number; /* The caller's own. */
};

struct die_index VECTOR_OF(struct die_range);

/* Adds each of the entry's address ranges. Returns whether it has any. */
bool die_index_add(struct die_index *index, Dwarf_Die *die, size_t number);
/* Call it between adding and finding. */
void die_index_sort(struct die_index *index);
/* NULL if none does. */
struct die_range *die_index_find(const struct die_index *index, uint64_t address);
