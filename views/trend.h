/*
 * trend.h: the geometric mean of a machine's tests across orders, as an index that starts at 1. From one order to the
 * next, it moves by the mean of the tests that both measured, so a test that is added, removed or failing does not move
 * it.
 */
#pragma once

#include "db/analysis/metric_matrix.h"
#include "views/history.h"

struct trend_query {
	int64_t machine_id;
	int64_t last;	    /* How many of the latest runs to cover. 0 for all. */
	const char *metric; /* NULL for the suite's first that has values, or else the profiles' totals. */
};

/* Owns all that it points to. */
struct trend {
	struct arena arena;
	struct measures *measures;
	const struct compared_metric *metric; /* NULL if none was named and no run has a value. */
	struct strings metrics;		      /* All that have a value at any of the orders. */
	VECTOR(struct trend_point {
		struct history_run run; /* The last at its order. */
		double index;
		size_t tests; /* Those with a value. */
	}) points;	      /* Oldest first, and without the orders at which no test has a value. */
};

/* ERR_NOT_FOUND without runs, or for an unknown metric. */
MUST_USE struct error *trend_load(struct db *db, const struct trend_query *query, struct trend **out);
void trend_free(struct trend *trend);
DEFINE_DROP(trend, trend_free)

/* A new object: {"metric", "points": [{"run", "order", "index"}]} */
json_t *trend_json(const struct trend *trend);
