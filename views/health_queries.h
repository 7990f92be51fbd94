/* health_queries.h: the figures that an operator watches. They cover all workers, since they come from the database. */
#pragma once

#include "base/json.h"

struct db;

/* Fails unless the database answers and takes writes. */
MUST_USE struct error *health_check(struct db *db);
/* Seconds of the latest thousand jobs: [{"kind", "median", "slow", "slowest"}]. `slow` is the 95th percentile. */
MUST_USE struct error *health_job_times(struct db *db, json_t **out);
/*
 * Of each machine's latest run: [{"suite", "machine", "age", "failed_profiles", "unresolved"}]. `age` is the
 * seconds since it was stored, and `unresolved` the share of its recorded samples, or null without any.
 */
MUST_USE struct error *health_latest_runs(struct db *db, json_t **out);
