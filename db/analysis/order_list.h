/* order_list.h: orders of a series, each with its runs, as the columns of a metric_matrix. */
#pragma once

#include "db/analysis/metric_matrix.h"

#define ALL_ORDERS ((size_t)INT32_MAX)

struct listed_order {
	struct run_ref run; /* The last of its runs, pooled unless it has been narrowed to that one. */
	const int64_t *runs;
	size_t run_count;
	int64_t machine_id, position;
	const char *name;
	double start_time, end_time; /* From the first run's start to the last one's end. */
	size_t results;		     /* The count of tests, summed over the runs. */
	uint32_t machine_fields;     /* A fingerprint of the last run's. */
};

/* A zeroed list is empty. It owns all that it points to. */
struct order_list {
	struct arena arena;
	const char *suite, *machine; /* Of the orders that were added last. */
	VECTOR(struct listed_order) list;
};

void order_list_clear(struct order_list *orders);
#define AUTO_ORDER_LIST __attribute__((cleanup(order_list_clear))) struct order_list

/* The orders of a series whose positions are in [from, to]. Of more than `most`, the first or else the last ones. */
struct order_range {
	int64_t machine_id, from, to;
	size_t most;
	bool keeps_first;
};

/* Inserts them at the index `at`, oldest first. */
MUST_USE struct error *order_list_insert(struct db *db, struct order_range range, size_t at, struct order_list *orders);
/* Appends the series' latest orders. */
MUST_USE struct error *order_list_add_latest(struct db *db, int64_t machine_id, size_t most, struct order_list *orders);

/* metric_matrix_fetch() with a column for each of the orders [first, first + count). */
MUST_USE struct error *order_list_fetch(struct db *db, const struct measures *measures, const struct order_list *orders,
					size_t first, size_t count, struct metric_matrix **out);
