/* radix.h: sorting long vectors by a number, where qsort's calls would be most of the time. */
#pragma once

#include "base/vector.h"

/* Takes the allocation and returns it, or another in its place. Inlined, so that `size` and `key` are constants. */
__attribute__((always_inline)) static inline void *radix_sorted(void *items, size_t count, size_t size,
								uint64_t (*key)(const void *item))
{
	enum { BITS = 9, BUCKETS = 1 << BITS };
	char *from = items;
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= key(from + i * size) ^ key(from);
		sorted &= key(from + i * size) >= key(from + (i - 1) * size);
	}
	if (sorted)
		return items;
	char *spare = xreallocarray(NULL, count, size);
	for (; varying; varying &= ~((uint64_t)(BUCKETS - 1) << __builtin_ctzll(varying))) {
		int shift = __builtin_ctzll(varying);
		size_t next[BUCKETS + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			next[(key(from + i * size) >> shift) % BUCKETS + 1]++;
		for (size_t bucket = 0; bucket < BUCKETS; bucket++)
			next[bucket + 1] += next[bucket];
		for (size_t i = 0; i < count; i++)
			memcpy(spare + next[(key(from + i * size) >> shift) % BUCKETS]++ * size, from + i * size, size);
		char *filled = spare;
		spare = from;
		from = filled;
	}
	free(spare);
	return from;
}

/* The key of a vector of uint64_t. */
static inline uint64_t radix_number(const void *item)
{
	return *(const uint64_t *)item;
}

/* Items with equal keys keep their order. */
#define vector_sort_by(vector, key)                                                                      \
	((vector)->items = radix_sorted((vector)->items, (vector)->count, sizeof *(vector)->items, key), \
	 (void)((vector)->capacity = (vector)->count))
