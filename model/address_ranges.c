#include "model/address_ranges.h"

void address_ranges_add(struct address_ranges *ranges, uint64_t start, uint64_t end)
{
	if (ranges->count && ranges->items[ranges->count - 1].end == start)
		ranges->items[ranges->count - 1].end = end;
	else if (start < end)
		vector_push(ranges, { start, end });
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct address_range *)left)->start, ((const struct address_range *)right)->start);
}

void address_ranges_sort(struct address_ranges *ranges)
{
	vector_sort(ranges, compare_starts);
}

bool address_ranges_have(const struct address_ranges *ranges, uint64_t address)
{
	size_t started = count_before(ranges->count, i, ranges->items[i].start <= address);
	return started && address < ranges->items[started - 1].end;
}
