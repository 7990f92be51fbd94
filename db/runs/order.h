/* order.h: the rules of model/order.h, applied to a machine's stored orders. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"
#include "model/order.h"

struct db;
struct db_array;

/* Runs orders_sort_all() after an upgrade. */
#define REORDER_JOB "reorder"

/*
 * The run.position for a run of the machine at that order, with other orders moved if need be. `time` is what counts if
 * its commit is not known. Where that leaves a doubt, *warning, which the caller frees, says so. Call it with the
 * machine locked.
 */
MUST_USE struct error *order_place(struct db *db, int64_t machine_id, const char *order, double time, int64_t *position,
				   char **warning);
/* The same without the warning. */
MUST_USE struct error *order_assign_position(struct db *db, int64_t machine_id, const char *order, double time,
					     int64_t *position);

/* Moves the series' orders to where they belong by what is known now, and queues their analysis. Lock the machine. */
MUST_USE struct error *orders_sort_series(struct db *db, int64_t machine_id, bool *has_moved);
/* The same for every series, after side_lines_move_runs(), each in a transaction of its own. *moved counts those that
 * changed. */
MUST_USE struct error *orders_sort_all(struct db *db, size_t *moved);

/*
 * The last run of the series at which an order forked from it: one at the order's own commit, however that is spelled,
 * or at its nearest ancestor through any parent. The series need not have the order. Where ancestry does not tell, it
 * is the run at the order or the one that would come before it at `time`, or none if `time` is 0. *run is 0 for none.
 */
MUST_USE struct error *order_find_fork(struct db *db, int64_t machine_id, const char *order, double time, int64_t *run);

/*
 * Where the series has this hash in another spelling, and it can be no other commit, *order becomes that, in the arena.
 */
MUST_USE struct error *order_respell(struct db *db, int64_t machine_id, struct arena *arena, const char **order);
/* SQL: true of all that order_is_same_hash() accepts, and of equal names. */
#define ORDERS_BEGIN_ALIKE(a, b) "lower(left(" a ", 7) COLLATE \"C\") = lower(left(" b ", 7) COLLATE \"C\")"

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

/* The first digits of a long hash, and whether it is dirty. Empty for any other order, which is shown whole. */
struct short_order {
	char text[SHORT_HASH_LENGTH + sizeof DIRTY_SUFFIX];
};

/* Likewise for an order of the machine of `run`. `order` may be NULL. */
MUST_USE struct error *order_shorten(struct db *db, struct order_cache *cache, int64_t run, const char *order,
				     struct short_order *out);

/*
 * SQL: whether `prefix` finds the order `name`, provided that this is a hash. `shortest` is SHORTEST_HASH_PREFIX.
 * HASH-dirty is found by PREFIX-dirty, and by PREFIX alone. A hash that was stored short is also found by more of its
 * digits.
 */
/* clang-format off */
#define ORDER_HAS_PREFIX(name, prefix, shortest) \
	"(length(" WITHOUT_DIRTY(prefix) ") >= " shortest \
	" AND (starts_with(" DIGITS_OF(name) ", " DIGITS_OF(prefix) ")" \
	"  OR starts_with(" DIGITS_OF(prefix) ", " DIGITS_OF(name) ") AND " DIGITS_OF(prefix) " ~ '^[0-9a-f]+$')" \
	" AND (" ORDER_IS_DIRTY(name) " OR NOT " ORDER_IS_DIRTY(prefix) "))"
/* clang-format on */
#define DIGITS_OF(name) "lower(" WITHOUT_DIRTY(name) " COLLATE \"C\")"
#define ORDER_IS_DIRTY(name) "(" name " LIKE '%" DIRTY_SUFFIX "')"
#define WITHOUT_DIRTY(name) "replace(" name ", '" DIRTY_SUFFIX "', '')"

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
