/* metric_history.h: one metric of one test across orders. For the test ALL_TESTS, the index of views/trend.h. */
#pragma once

#include "views/history.h"
#include "views/regressions.h"

struct metric_point {
	struct history_run run;
	double value;	       /* By model/value.h. NaN without samples. */
	const double *samples; /* The finite ones. */
	size_t sample_count;
	size_t test_count; /* For ALL_TESTS, which has no samples. */
	bool failed;
	const char *hash; /* The binary's, or NULL. */
};

struct metric_history {
	struct history_name name;
	struct strings metrics; /* All that the test has. */
	const char *metric;
	const char *unit; /* Or NULL. */
	bool bigger_is_better, use_median;
	VECTOR(struct metric_point) points; /* Oldest first. */
	struct regressions *changes;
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
