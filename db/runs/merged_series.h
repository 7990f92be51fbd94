/* merged_series.h: the orders of several series in one sequence, by model/order_merge.h. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct db;

struct placed_order {
	const char *name;
	int64_t last_run;
	double start_time;
	size_t position; /* Among the orders of all the series. */
};

struct merged_series {
	int64_t machine_id;
	struct placed_order *items; /* In the series' own order. */
	size_t count;
};

/* Fills in the orders of each series, which has only its id so far. They are kept in the arena. */
MUST_USE struct error *series_merge(struct db *db, struct merged_series *list, size_t count, struct arena *arena);
