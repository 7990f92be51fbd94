/* series.h: moving runs from one series (db/machine.h) to another. */
#pragma once

#include "base/error.h"

struct db;

/*
 * Under lock_for_moving(): moves the runs and the history to another series of the suite, and deletes the first. Runs
 * at one order are pooled. Of the pushes that have one label, the last is the label's, and the others are replaced
 * ones.
 */
MUST_USE struct error *series_join(struct db *db, int64_t id, int64_t into);
/*
 * The same where either id will do: the series with fewer runs is the one that moves. The result has the name, branch
 * and fields of `into`.
 */
MUST_USE struct error *series_join_quickly(struct db *db, int64_t id, int64_t into);

/* Moves some runs from other machines of its suite to this one, with the triage of the steps at their orders. */
MUST_USE struct error *machine_take_runs(struct db *db, int64_t id, const int64_t *runs, size_t count);
