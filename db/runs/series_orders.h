/* series_orders.h: for the files of this folder. A series' orders and their commits, in memory. */
#pragma once

#include "db/commits/commits.h"
#include "model/order_sort.h"

struct series_order {
	const char *name;
	int64_t id, position, first_run, last_run; /* Zero for one that is not stored. */
	double time, arrival, start;
	bool is_hash;
};

/* The stored orders by position, and after them the one that is asked about, if the series lacks it. */
struct series {
	struct arena arena;
	int64_t machine_id;
	VECTOR(struct series_order) orders;
	size_t stored, wanted;	      /* How many are stored, and the index of the one that is asked about. */
	struct commit_place *commits; /* For each order. */
	struct sorted_order *sorted;  /* As they ought to be. */
};

void series_clear(struct series *series);

#define AUTO_SERIES __attribute__((cleanup(series_clear))) struct series

/* `order` may be NULL. `time` places it if it is new and its commit is not known. */
MUST_USE struct error *series_load(struct db *db, int64_t machine_id, const char *order, double time,
				   struct series *series);
/* Fills `commits`, and each order's `is_hash`. A name's commit, as in what `git describe` prints, is found too. */
MUST_USE struct error *series_find_commits(struct db *db, struct series *series);
/* After that: what model/order_sort.h needs to know of one order. */
struct sorted_order series_sortable(const struct series *series, size_t index);
