/* baseline.h: named orders, such as a release, to compare runs with. A name belongs to a suite. */
#pragma once

#include "model/run.h"

struct db;

/* Names the run's order, or moves the name there. */
MUST_USE struct error *baseline_set(struct db *db, const char *name, int64_t run);
/* Names an order, which need not have runs. ERR_CONFLICT if the name is taken. */
MUST_USE struct error *baseline_add(struct db *db, int64_t suite_id, const char *name, const char *order,
				    bool *has_runs);
/* *order, which the caller frees, is NULL if the suite has no such baseline. */
MUST_USE struct error *baseline_order(struct db *db, int64_t suite_id, const char *name, char **order);
/* `suite` may be NULL for all. ERR_NOT_FOUND if there is no such baseline. */
MUST_USE struct error *baseline_remove(struct db *db, const char *suite, const char *name);
/* The run that the machine of `after` has at the baseline. ERR_NOT_FOUND without one. */
MUST_USE struct error *baseline_run(struct db *db, const char *name, int64_t after, struct run_ref *before);
