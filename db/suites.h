/* suites.h: suites in the database. */
#pragma once

#include "model/suite.h"

struct db;

/* ERR_NOT_FOUND if there is no such suite. NULL means DEFAULT_SUITE. */
MUST_USE struct error *suite_load(struct db *db, const char *name, struct suite **out);
/*
 * Adds the suite, or adds its new metrics and fields to the stored one and updates the others' descriptions. Metrics
 * that it no longer lists are kept. ERR_CONFLICT if a metric's type or the order fields would change. `created` may be
 * NULL.
 */
MUST_USE struct error *suite_save(struct db *db, const struct suite *suite, bool *created);
/* Stores the metrics from `first` on, which were appended to a suite that was loaded under lock_metrics(). */
MUST_USE struct error *suite_save_additions(struct db *db, const struct suite *suite, size_t first);
/* Whether no suite has been added. */
MUST_USE struct error *suite_is_only_default(struct db *db, bool *out);
