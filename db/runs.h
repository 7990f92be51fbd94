/*
 * runs.h: finding, loading and deleting stored runs, and the JSON that the CLI and the API share. A run there is
 *
 *   {"id", "suite", "machine", "machine_id", "order", "order_id", "start_time", "end_time",
 *    "tests", "profiles", "failed_profiles"}
 *
 * with counts in the last three. A run that does not exist is ERR_NOT_FOUND.
 */
#pragma once

#include "model/run.h"

struct db;

/* From an id or MACHINE@ORDER, where ORDER may be "latest" or the start of a git hash. Of appended runs, the last. */
MUST_USE struct error *run_find(struct db *db, const char *name, int64_t *id);

/*
 * With its tests by name and their measurements by metric and sample. metric_names are the suite's, in its order.
 * machine_fields are the machine's as of this run. Profiles are loaded apart, by db/profiles.h.
 */
MUST_USE struct error *run_load(struct db *db, int64_t id, struct run **out);

/* The same with only that test, or with all for NULL. ERR_NOT_FOUND if the run lacks it. */
MUST_USE struct error *run_load_test(struct db *db, int64_t id, const char *test, struct run **out);

/* Zero or NULL means any. */
struct runs_query {
	int64_t id, machine_id;
	const char *suite, *machine, *order;
	int64_t last; /* Only so many of each machine's latest runs. */
};

/* [RUN], machine by machine, oldest order first. */
MUST_USE struct error *runs_list(struct db *db, const struct runs_query *query, json_t **out);

/* All or none, with all that only they used. Call it outside any transaction. */
MUST_USE struct error *runs_delete(struct db *db, const int64_t *ids, size_t count);

struct runs_pruning {
	double before;	 /* A date; 0 for none. */
	bool by_start;	 /* Goes by the bots' clocks, and not by when the runs were stored. */
	bool count_only; /* Changes nothing. */
};

/* The same for all old runs, but for those at a baseline. */
MUST_USE struct error *runs_prune(struct db *db, struct runs_pruning pruning, uint64_t *count);
