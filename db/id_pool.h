/* id_pool.h: ids from a sequence, fetched many at a time. Those that are left over are never used. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct db;

/* `struct id_pool pool = { .sequence = "block_ids" };` */
struct id_pool {
	const char *sequence;
	VECTOR(int64_t) spare;
};

/* Each is greater than the one before. */
MUST_USE struct error *id_pool_next(struct db *db, struct id_pool *pool, int64_t *id);
void id_pool_clear(struct id_pool *pool);
