/*
 * deletion.h: deleting runs and machines, in time that follows their size. Names, code and files are shared with other
 * runs, so they are only noted here: db/runs/cleanup.h and the sweep remove those that nothing uses any more.
 */
#pragma once

#include "base/error.h"

struct db;

/* Call these four outside any transaction. */

/* All or none. ERR_NOT_FOUND for a run that does not exist. */
MUST_USE struct error *runs_delete(struct db *db, const int64_t *ids, size_t count);

struct runs_pruning {
	double before;	 /* A date; 0 for none. */
	bool by_start;	 /* Goes by the bots' clocks, and not by when the runs were stored. */
	bool count_only; /* Changes nothing. */
};

/* Deletes the old runs one by one, but for patch runs and those at a baseline. */
MUST_USE struct error *runs_prune(struct db *db, struct runs_pruning pruning, uint64_t *count);
/* Deletes the pushes whose last run was stored before a date (0 for none), and the series that this leaves empty. */
MUST_USE struct error *patches_prune(struct db *db, double before, bool count_only, uint64_t *count);
/* Deletes each series of machine_series(): its runs one by one, and then itself. */
MUST_USE struct error *machine_delete(struct db *db, int64_t id, uint64_t *runs);

/* For replacing, in a transaction that has lock_runs(): some of a run's profiles. */
MUST_USE struct error *run_remove_profiles(struct db *db, int64_t run, const int64_t *tests, size_t count);

/* Of the runs that were removed. Both stay 0 if there were none. */
struct removed_runs {
	int64_t last_id;
	double order_time; /* The earliest. */
};

/* For replacing, with the machine locked: removes its runs at this order. */
MUST_USE struct error *runs_remove_at(struct db *db, int64_t machine_id, int64_t order_id,
				      struct removed_runs *removed);
