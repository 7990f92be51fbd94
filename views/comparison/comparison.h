/* comparison.h: two stored runs compared. */
#pragma once

#include "model/run.h"
#include "views/comparison/result.h"

struct db;

struct comparison_query {
	struct run_ref before, after; /* Without `before`, every test counts as added. */
	const char *test;	      /* Only this test, or NULL for all. ERR_NOT_FOUND if neither run has it. */
	struct strings metrics;	      /* Those to judge, as db/analysis/metric_choice.h takes them. */
	struct comparison_options options;
};

/* The caller owns *out. ERR_NOT_FOUND for an unknown run, and ERR_INPUT for an unknown metric or runs of different
 * suites. */
MUST_USE struct error *comparison_load(struct db *db, const struct comparison_query *query, struct comparison **out);
/* The findings of a run against comparison_previous_run(). */
MUST_USE struct error *comparison_load_findings(struct db *db, int64_t run, struct comparison **out);

/* What the run is compared with by default, as db/runs/run_base.h chooses it. Its id is 0 if there is none. */
MUST_USE struct error *comparison_previous_run(struct db *db, int64_t after, struct run_ref *before);
