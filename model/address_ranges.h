/* address_ranges.h: a set of addresses within one binary. */
#pragma once

#include "base/vector.h"

struct address_range {
	uint64_t start, end; /* Without the end. */
};
/* They do not overlap. A zeroed set is empty. */
struct address_ranges VECTOR_OF(struct address_range);

void address_ranges_add(struct address_ranges *ranges, uint64_t start, uint64_t end);
/* Call it after adding, and before asking. */
void address_ranges_sort(struct address_ranges *ranges);
bool address_ranges_have(const struct address_ranges *ranges, uint64_t address);
