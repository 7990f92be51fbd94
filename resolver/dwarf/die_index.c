#include "resolver/dwarf/die_index.h"

bool die_index_add(struct die_index *index, Dwarf_Die *die, size_t number)
{
	size_t count = index->count;
	struct die_range range = { .die = *die, .number = number };
	Dwarf_Addr base;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
		if (range.start > 1 && range.start < range.end) /* Linkers move discarded code to 0 or 1. */
			vector_push(index, range);
	return index->count > count;
}

/* Of several that start together, the first in the file is found. */
static int compare_ranges(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE((uintptr_t)b->die.addr, (uintptr_t)a->die.addr);
}

void die_index_sort(struct die_index *index)
{
	vector_sort(index, compare_ranges);
}

struct die_range *die_index_find(const struct die_index *index, uint64_t address)
{
	size_t low = count_before(index->count, i, index->items[i].start <= address);
	return low && address < index->items[low - 1].end ? &index->items[low - 1] : NULL;
}
