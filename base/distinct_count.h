/*
 * distinct_count.h: how many different names there are among millions, without keeping them. They are told apart by a
 * hash of 64 bits, so among a million the count is one short about once in 40 million times. A zeroed count is empty.
 */
#pragma once

#include "base/vector.h"

struct distinct_count {
	/* By the hash's first byte, so that each part's table fits the processor's cache. */
	VECTOR(uint64_t) parts[256];
};

/* The same name in another group is a different one. */
void distinct_count_add(struct distinct_count *count, uint64_t group, const char *name);
size_t distinct_count_total(const struct distinct_count *count);
void distinct_count_clear(struct distinct_count *count);
