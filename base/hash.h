/* hash.h: khash's typed tables, on our allocator. Include this, not khash.h. */
#pragma once

#include "base/alloc.h"

#define kcalloc(count, size) xcalloc(count, size)
#define kmalloc(size) xmalloc(size)
#define krealloc(old, size) xreallocarray(old, 1, size)
#include <htslib/khash.h>

/* Spreads keys, such as addresses, that differ only in a few bits. */
static inline uint32_t hash_u64(uint64_t key)
{
	return (uint32_t)((key * 0x9e3779b97f4a7c15ULL) >> 32);
}
