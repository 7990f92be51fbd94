/* regressions.h: the entries that the analysis has found in the tests' histories, improvements included. */
#pragma once

#include "base/json.h"
#include "compare/hotspots.h"
#include "db/regressions.h"
#include "db/runs/order.h"
#include "views/commit_range.h"

/* The test of an entry of the kind KIND_SUITE. */
#define ALL_TESTS "(all tests)"

/* One of the machine's fields. A value is NULL if it was not set, or if its run has been deleted. */
struct changed_field {
	const char *name, *before, *after;
};

/* The fields are named as the keys of its JSON. */
struct regression {
	int64_t id;
	enum step_kind kind;
	const char *suite, *machine, *test, *metric;
	const char *branch; /* NULL on the main line. */
	const char *unit;   /* Or NULL. */
	/*
	 * The cause lies after `previous_order` and no later than `order`. A drift goes on to `last_order`, which the
	 * other kinds lack. An order is NULL, and a run 0, once it has been deleted.
	 */
	const char *order, *previous_order, *last_order;
	struct short_order short_order, short_previous_order, short_last_order;
	int64_t run, previous_run, last_run;
	/* Those of that range. In a long list, an entry that repeats a range has none of them listed. */
	struct linked_range commits;
	bool repeats_range; /* An earlier entry of its revision has the same. It has no key. */
	double time;
	double before, after; /* The levels on either side. NaN for a failure, and from 1 for the suite. */
	double ratio;	      /* NaN unless both are positive. */
	enum verdict verdict;
	const char *state; /* "new", "acknowledged", "ignored" or "fixed". */
	enum step_status status;
	bool muted, same_binary;
	const char *fixed_order;     /* Where a later step undid it, or NULL. */
	const char *bug;	     /* An http(s) URL, or NULL. */
	struct linked_commit commit; /* The one that was named as the cause. Its hash is NULL if none was. */
	struct culprit *culprits;
	size_t culprit_count;
	struct changed_field *machine_changes;
	size_t machine_change_count;
};

/* The entries at one order of one suite. Those whose orders have been deleted share one without an order. */
struct revision {
	const char *suite, *order;
	double time;
	size_t regressed, improved;
	VECTOR(const struct regression *) changes;
};

/* Owns all that it points to. */
struct regressions {
	/* Latest order first; within one, regressions before improvements, the suite's, and the largest. */
	VECTOR(struct regression) list;
	VECTOR(struct revision) revisions;  /* The same steps, grouped. */
	VECTOR(struct measures *) measures; /* Of each suite in the list. They own the units. */
	struct rows *rows;
	struct arena arena;
};

/* Zero or NULL means any. */
struct regression_query {
	int64_t id, machine_id;
	const char *suite, *machine, *branch, *test, *metric;
	const char *order; /* A name, or the first digits of a hash: see order_find_runs(). */
	const char *state; /* One of the four, "muted", or "open" for new and acknowledged ones that are not muted. */
	const char *kind, *verdict, *status;
	int64_t notice; /* Those that this message to an alert tells of. */
	int64_t limit;
};

/* ERR_INPUT for an unknown state, kind, verdict or status. */
MUST_USE struct error *regressions_load(struct db *db, const struct regression_query *query, struct regressions **out);
void regressions_free(struct regressions *regressions);
DEFINE_DROP(regressions, regressions_free)
/* Fills `revisions` and sets `repeats_range`, once `list` is whole. */
void regressions_group(struct regressions *regressions);

/* Each returns a new reference. What is unknown is null. */
json_t *regression_json(const struct regression *regression);
json_t *regressions_json(const struct regressions *regressions);
json_t *revisions_json(const struct regressions *regressions);
