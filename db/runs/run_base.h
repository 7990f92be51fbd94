/* run_base.h: the order with which a run is compared unless another is named. */
#pragma once

#include "model/run.h"

struct db;

/* Where a run stands. */
struct run_position {
	enum series_kind { SERIES_MAIN, SERIES_BRANCH, SERIES_PATCHES } kind;
	int64_t machine_id, position;
};

MUST_USE struct error *run_position_load(struct db *db, int64_t run, struct run_position *out);

/* The main line's last run at the place where this run's branch forked from it. For what was merged into another
 * branch, that one's is tried first. *fork is 0 if there is none. */
MUST_USE struct error *branch_find_fork(struct db *db, int64_t run, int64_t *fork);

struct run_base {
	struct run_ref run; /* Its id is 0 if there is none. */
	enum base_reason {
		BASE_PREVIOUS,	     /* The series' previous order that has tests. */
		BASE_BRANCH_FORK,    /* For the first order of a branch. */
		BASE_NAMED,	     /* The rest are for patch runs. */
		BASE_NAMED_ANCESTOR, /* The commit that was named has not been measured. */
		BASE_PATCH_FORK,
		BASE_LATEST,
	} reason;
	/* Of a patch run. Each may be NULL. */
	const char *named, *named_commit, *named_fork; /* What it was sent against, as in struct patch. */
	const char *branch;			       /* What it is meant for. */
	const char *start; /* The last revision of its branch that it has, as far as is known. */
	const char *fork;  /* The same, unless that is its own revision. */
};

/* Texts are kept in `arena`. */
MUST_USE struct error *run_base_find(struct db *db, int64_t run, struct arena *arena, struct run_base *out);
