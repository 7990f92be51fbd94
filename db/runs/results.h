/* results.h: writes a new run's measurements: a row of `result` for each test, and the run's packed results. */
#pragma once

#include "db/analysis/packed_results.h"

struct run_results {
	const struct suite *suite;
	struct run *run; /* Its measurements get sorted. */
	int64_t run_id;
	const int64_t *test_ids;	   /* One for each of the run's tests. */
	const struct profile_times *times; /* One for each of the first `time_count` tests. */
	size_t time_count;
};

MUST_USE struct error *results_write(struct db *db, const struct run_results *results);
