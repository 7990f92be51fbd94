/* health_queries.h: the figures that an operator watches. They cover all workers, since they come from the database. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct db;

/* Fails unless the database answers and takes writes. */
MUST_USE struct error *health_check(struct db *db);

/* The seconds that one kind of job took, among the latest thousand jobs. */
struct job_times {
	const char *kind;
	double median, percentile_95, slowest;
};

struct job_times_list VECTOR_OF(struct job_times);

/* Appends one for each kind. The strings are kept in `arena`. */
MUST_USE struct error *health_job_times(struct db *db, struct arena *arena, struct job_times_list *out);

enum run_gauge {
	GAUGE_UNRESOLVED, /* The share of its recorded samples that have no symbol. NaN without samples. */
	GAUGE_FAILED_PROFILES,
	GAUGE_AGE, /* Seconds since it was stored. */
	RUN_GAUGE_COUNT,
};

struct latest_run {
	const char *suite, *machine;
	double gauges[RUN_GAUGE_COUNT];
};

struct latest_runs VECTOR_OF(struct latest_run);

/* Appends each machine's latest run. The strings are kept in `arena`. */
MUST_USE struct error *health_latest_runs(struct db *db, struct arena *arena, struct latest_runs *out);
