/*
 * run_place.h: whether a run may be stored at its place, which is its machine and order. A queued run reserves its
 * place, so that what was accepted is never refused later, and the runs of one place are stored in the order in which
 * they were accepted.
 */
#pragma once

#include "db/runs/run_writer.h"

/* ERR_DENIED unless the name matches the shell pattern, which may be NULL for all. */
MUST_USE struct error *machine_check_allowed(const char *machine, const char *pattern);

struct run_place {
	const struct run *run; /* Conformed to its suite. */
	const struct run_options *options;
	int64_t machine_id; /* 0 for a new one. */
	/* Places are reserved on this one, since db/runs/side_lines.h may choose otherwise by the time the run is
	 * stored. */
	const char *sent_branch;
	bool has_results;
};

/* ERR_CONFLICT if a stored or queued run is in the way. The answer lasts only while the machine is locked. */
MUST_USE struct error *run_place_check(struct db *db, const struct run_place *place);
/* Reserves the place for the options' job. Call it with the machine locked, after the check. */
MUST_USE struct error *run_place_reserve(struct db *db, const struct run_place *place);
/* A job that is yet to store a run in the series that `run` names, at any order. 0 for none. */
MUST_USE struct error *run_place_find_job(struct db *db, const struct run *run, int64_t *job);
