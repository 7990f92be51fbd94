/* copies.h: which runs of an LNT server have been copied. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct db;

struct lnt_copy {
	const char *source;
	int64_t remote_run;
	const char *fingerprint;
};

/* What is recorded under the id of one of LNT's runs. Zero if nothing is. */
struct lnt_copy_state {
	bool current;	     /* The record is of this run, and not of an older one that had its id. */
	bool submitted_here; /* `run` is no copy, but the same run as it was submitted here. */
	bool unexplained;    /* There is no `run`, and the record does not say why. */
	int64_t run, machine;
};

MUST_USE struct error *lnt_copy_find(struct db *db, const struct lnt_copy *copy, struct lnt_copy_state *out);
/*
 * Call it in the transaction that stores `run`, which is 0 for one that was left out. ERR_CONFLICT if another pull has
 * recorded it meanwhile.
 */
MUST_USE struct error *lnt_copy_record(struct db *db, const struct lnt_copy *copy, int64_t run, bool submitted_here);

/* A run here, at the order of one of LNT's. */
struct lnt_local_run {
	int64_t run, machine;
	bool is_copy;		   /* From this source. */
	bool is_matched;	   /* It is a copy, or is recorded as another of the source's runs. */
	bool is_on_merged_machine; /* Several of the source's machines are that one here. */
};

struct lnt_local_runs VECTOR_OF(struct lnt_local_run);

struct lnt_place {
	int64_t suite_id, machine; /* The machine may be 0. */
	const char *machine_name, *order;
};

/* Appends the runs at the order, of the machine first and then of all others with that name. */
MUST_USE struct error *lnt_local_runs_at(struct db *db, const struct lnt_copy *copy, const struct lnt_place *place,
					 struct lnt_local_runs *out);
