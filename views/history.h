/* history.h: one test across orders, as the JSON that the CLI and the API share. Points come oldest first. */
#pragma once

#include "base/json.h"

struct db;

struct history_query {
	const char *test;
	const char *suite, *machine; /* NULL for all that ran the test. */
	const char *metric;	     /* For history_of_metric(). NULL for the test's main metric. */
	const char *event;	     /* For history_of_symbols(), in any spelling. NULL for the first. */
	const char *symbol;	     /* For history_of_symbols(). NULL for the hottest few. */
	int64_t last;		     /* How many of each machine's latest runs to cover. 0 for all. */
};

/*
 * One entry for each machine. `value` is the best sample, or null. `metrics` lists those that the test has.
 * ERR_NOT_FOUND for an unknown test, machine or metric.
 *
 *   [{"suite", "machine", "test", "metric", "unit", "bigger_is_better", "metrics": [NAME],
 *     "points": [{"run", "order", "time", "value", "samples": [NUMBER], "failed", "hash"}],
 *     "changes": [as in views/regressions.h]}]
 */
MUST_USE struct error *history_of_metric(struct db *db, const struct history_query *query, json_t **out);

/*
 * One entry for each machine with profiles of the test, so possibly none. `costs` has a period for each point, or
 * null where the symbol cost at most the point's `at_most`. The listed symbols, `other` and `unresolved` add up to
 * `total`. ERR_NOT_FOUND for an unknown test, machine, event or symbol.
 *
 *   [{"suite", "machine", "test", "event", "events": [NAME],
 *     "points": [{"run", "order", "time", "total", "other", "unresolved", "at_most"}],
 *     "symbols": [{"binary", "name", "costs": [PERIOD]}]}]
 */
MUST_USE struct error *history_of_symbols(struct db *db, const struct history_query *query, json_t **out);
