/* regressions.h: the steps that the analysis has found in the tests' histories, improvements included. */
#pragma once

#include "base/json.h"
#include "compare/hotspots.h"
#include "db/regressions.h"
#include "db/runs/order.h"

/* The fields are named as the keys of its JSON. */
struct regression {
	int64_t id;
	const char *suite, *machine, *test, *metric;
	const char *unit; /* Or NULL. */
	/* The cause lies after `previous_order` and no later than `order`. */
	const char *order, *previous_order;
	struct short_order short_order, short_previous_order;
	int64_t run, previous_run; /* The previous order is NULL, and its run 0, once they have been deleted. */
	double time;
	double before, after; /* The levels on either side. */
	double ratio;	      /* NaN unless both are positive. */
	enum verdict verdict;
	const char *state; /* "new", "acknowledged", "ignored" or "fixed". */
	enum step_status status;
	bool same_binary;
	const char *fixed_order; /* Where a later step undid it, or NULL. */
	const char *bug;	 /* An http(s) URL, or NULL. */
	struct culprit *culprits;
	size_t culprit_count;
};

/* The steps at one order of one suite. */
struct revision {
	const char *suite, *order;
	double time;
	size_t regressed, improved;
	VECTOR(const struct regression *) changes;
};

/* Owns all that it points to. */
struct regressions {
	/* Latest order first; within one, regressions before improvements, and the largest first. */
	VECTOR(struct regression) list;
	VECTOR(struct revision) revisions;  /* The same steps, grouped. */
	VECTOR(struct measures *) measures; /* Of each suite in the list. They own the units. */
	struct rows *rows;
	struct arena arena;
};

/* Zero or NULL means any. A withdrawn step is found only by its id. */
struct regression_query {
	int64_t id, machine_id;
	const char *suite, *machine, *test, *metric;
	const char *order; /* A name, or the first digits of a hash: see order_find_runs(). */
	bool order_is_whole_name;
	const char *state; /* One of the four, or "open" for new and acknowledged. */
	const char *verdict, *status;
	int64_t limit;
};

/* ERR_INPUT for an unknown state, verdict or status. */
MUST_USE struct error *regressions_load(struct db *db, const struct regression_query *query, struct regressions **out);
void regressions_free(struct regressions *regressions);
DEFINE_DROP(regressions, regressions_free)

/* Each returns a new reference. What is unknown is null. */
json_t *regression_json(const struct regression *regression);
json_t *regressions_json(const struct regressions *regressions);
json_t *revisions_json(const struct regressions *regressions);
