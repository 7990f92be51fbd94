/* metric_history.h: one metric of one test across orders. For the test ALL_TESTS, the index of views/trend.h. */
#pragma once

#include "views/history.h"
#include "views/regressions.h"

struct metric_point {
	struct history_run run;
	size_t position;       /* Its order's place among those of all the histories, by model/order_merge.h. */
	size_t run_count;      /* How many runs with the test are pooled. 0 for ALL_TESTS. */
	double value;	       /* By model/value.h. NaN without samples. */
	const double *samples; /* The finite ones. */
	size_t sample_count;
	size_t test_count; /* For ALL_TESTS, which has no samples. */
	const char *hash;  /* The binary's, or NULL. */
};

struct metric_history {
	struct history_name name;
	struct strings metrics; /* All that the test has. */
	const char *metric;
	const char *unit; /* Or NULL. */
	bool bigger_is_better, use_median;
	VECTOR(struct metric_point) points; /* Oldest first. */
	/* The orders after the first point at which the series ran without the test. They have only `run` and
	 * `position`. */
	VECTOR(struct metric_point) missing;
	struct regressions *changes;
	struct regressions *failures, *suite_changes; /* The test's, and the metric's. NULL for ALL_TESTS. */
};

/* One history for each machine. Owns all that it points to. */
struct metric_histories {
	struct arena arena;
	VECTOR(struct metric_history) list;
};

/* ERR_NOT_FOUND for an unknown test, machine or metric. */
MUST_USE struct error *metric_histories_load(struct db *db, const struct history_query *query,
					     struct metric_histories **out);
void metric_histories_free(struct metric_histories *histories);
DEFINE_DROP(metric_histories, metric_histories_free)

/* A new array of openapi.json's MetricHistory. */
json_t *metric_histories_json(const struct metric_histories *histories);
