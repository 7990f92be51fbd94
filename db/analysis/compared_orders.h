/*
 * compared_orders.h: the orders that a comparison reads, as the columns that compare/runs.h describes.
 *
 * The history is the later run's series up to it, and some orders after it if those are too few. A branch's history
 * begins on the main line. For a patch run it is the history of its base, followed by the patch runs that are compared.
 */
#pragma once

#include "db/analysis/older_values.h"
#include "db/runs/run_base.h"

/* A zeroed one is empty. */
struct compared_orders {
	struct order_list orders;
	size_t history, column[SIDES];
	size_t own_from;	     /* The first column of the earlier run's own series. */
	bool is_patch;		     /* The later run is one. */
	int64_t last_in_history;     /* The last run before the later one that is no patch run, or 0. */
	struct older_order older[2]; /* Where the history goes on before the first column: in its series, and then on
					the main line. */
};

/* `before` may be none. `same_machine` says whether the runs' machines have one name. */
MUST_USE struct error *compared_orders_load(struct db *db, struct run_ref before, struct run_ref after,
					    bool same_machine, struct compared_orders *out);
/* Adds columns at the front for the last values of the tests in `search`, whose `found` then lists those orders. */
MUST_USE struct error *compared_orders_extend(struct db *db, struct compared_orders *compared,
					      struct older_search *search);
