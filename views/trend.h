/*
 * trend.h: a machine's recent runs as one index, which starts at 1. From one run to the next, the index moves by the
 * geometric mean of the tests that both measured, so a test that is added, removed or failing does not move it.
 */
#pragma once

#include "base/arena.h"
#include "base/json.h"

struct db;

/* Owns all that it points to. */
struct trend {
	struct arena arena;
	const char *metric; /* The suite's first that has values, or else the profiles' totals, or NULL. */
	VECTOR(struct trend_point {
		int64_t run;
		const char *order;
		double index;
	}) points; /* Oldest first, and without the runs in which no test has a value. */
};

/* Of the `last` latest runs. ERR_NOT_FOUND without runs. */
MUST_USE struct error *trend_load(struct db *db, int64_t machine_id, int64_t last, struct trend **out);
void trend_free(struct trend *trend);
DEFINE_DROP(trend, trend_free)

/* A new object: {"metric", "points": [{"run", "order", "index"}]} */
json_t *trend_json(const struct trend *trend);
