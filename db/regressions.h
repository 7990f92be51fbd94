/*
 * regressions.h: the steps that analysis has found, improvements too, and their triage. Each is
 *
 *   {"id", "suite", "machine", "test", "metric", "unit", "order", "previous_order", "run", "previous_run", "time",
 *    "before", "after", "ratio", "verdict", "state", "status", "same_binary", "fixed_order", "bug",
 *    "culprits": [{"binary", "name", "event", "ratio", "part"}]}
 *
 * The cause lies after `previous_order` and no later than `order`. `before` and `after` are the levels on either side.
 * `state` is "new", "acknowledged", "ignored" or "fixed". `status` is "provisional" until a later order bears the step
 * out, then "confirmed". A step that does not hold disappears, unless somebody has triaged it: then it is "withdrawn",
 * and listed only by id. `bug` is an http(s) URL or null.
 */
#pragma once

#include "base/json.h"

struct db;

/* Zero or NULL means any. */
struct regression_query {
	int64_t id, machine_id;
	const char *suite, *machine, *test, *metric, *order;
	const char *state; /* One of the four, or "open" for new and acknowledged. */
	const char *verdict, *status;
	int64_t limit;
};

/* Latest order first; within one, regressions first and the largest first. ERR_INPUT for an unknown word. */
MUST_USE struct error *regressions_list(struct db *db, const struct regression_query *query, json_t **out);
/* Such a list by revision: [{"suite", "order", "time", "regressed", "improved", "changes": [...]}] */
json_t *regressions_group(const json_t *list);

struct triage {
	const int64_t *ids;
	size_t count;
	const char *state; /* NULL leaves it. */
	const char *bug;   /* NULL leaves it and "" clears it. */
};

/* All or none: ERR_NOT_FOUND for an unknown id, ERR_INPUT for an unknown state or a link that is not http(s). */
MUST_USE struct error *regressions_triage(struct db *db, const struct triage *triage);
