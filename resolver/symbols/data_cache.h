/* data_cache.h: what was worked out about one binary's read-only data, so that it is done once. */
#pragma once

#include "model/code.h"

/* Threads may share it. */
struct data_cache *data_cache_new(void);
void data_cache_free(struct data_cache *cache);

/* The bytes from `start` to `end`, or with no end, the jump table there as one function uses it. */
struct data_key {
	uint64_t start, end, function;
};

/* False if they were not kept. */
bool data_cache_contents(struct data_cache *cache, struct data_key key, struct place_contents *out);
void data_cache_keep_contents(struct data_cache *cache, struct data_key key, struct place_contents contents);

/* The addresses of data that one block of code refers to, sorted. */
struct block_targets VECTOR_OF(uint64_t);

/* The cache owns the items of `out`. False if they were not kept. */
bool data_cache_targets(struct data_cache *cache, uint64_t block, struct block_targets *out);
/* Takes over the items, and may put equal ones in their place. */
void data_cache_keep_targets(struct data_cache *cache, uint64_t block, struct block_targets *targets);
