/* order.h: the rules of model/order.h, applied to a machine's stored orders. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "model/order.h"

struct db;
struct db_array;

/*
 * The run.position for a run of the machine at that order, with later orders moved up if need be. A git hash is placed
 * by `time`. Runs at a negative position are ignored. Call it with the machine locked.
 */
MUST_USE struct error *order_assign_position(struct db *db, int64_t machine_id, const char *order, double time,
					     int64_t *position);

/*
 * The last run of the series at which an order forked from it: one at the order's own commit or its nearest ancestor.
 * The series need not have the order. Where ancestry does not tell, it is the run that would come before the order at
 * `time`, or none if `time` is 0. *run is 0 for none.
 */
MUST_USE struct error *order_find_fork(struct db *db, int64_t machine_id, const char *order, double time, int64_t *run);

/* The id of the suite's order of that name, which stays until the transaction ends. */
MUST_USE struct error *order_find_or_add(struct db *db, int64_t suite_id, const char *name, int64_t *id);

/* Lets the calls below read each machine's orders at most once. A zeroed cache is empty. */
struct order_cache {
	VECTOR(struct cached_run {
		int64_t id;
		struct hash_lengths lengths; /* Of the run's machine. */
	}) runs;
};

void order_cache_clear(struct order_cache *cache);

#define AUTO_ORDER_CACHE __attribute__((cleanup(order_cache_clear))) struct order_cache

/* order_is_hash() for an order of the machine that `run` belongs to. Only an ambiguous order needs a query. */
MUST_USE struct error *order_check_hash(struct db *db, struct order_cache *cache, int64_t run, const char *order,
					bool *is_hash);

/* The first digits of a long hash. Empty for any other order, which is shown whole. */
struct short_order {
	char text[SHORT_HASH_LENGTH + 1];
};

/* Likewise for an order of the machine of `run`. `order` may be NULL. */
MUST_USE struct error *order_shorten(struct db *db, struct order_cache *cache, int64_t run, const char *order,
				     struct short_order *out);

/* SQL: whether `prefix` finds the order `name`, provided that this is a hash. `shortest` is SHORTEST_HASH_PREFIX. */
#define ORDER_HAS_PREFIX(name, prefix, shortest) \
	"(length(" prefix ") >= " shortest " AND starts_with(lower(" name "), lower(" prefix " COLLATE \"C\")))"

struct order_filter {
	const char *order;
	/* Where to look. Zero or NULL means any. */
	int64_t machine_id;
	const char *suite, *machine;
};

/*
 * Adds the ids of the runs at the order of that name to an array of DB_I64. If there are none, adds those at every hash
 * that starts with it. Without an order it adds nothing.
 */
MUST_USE struct error *order_find_runs(struct db *db, const struct order_filter *filter, struct db_array *runs);
