/*
 * lists.h: lists whose result is the query's rows. The columns' names are the keys of the JSON, which rows_objects()
 * writes for a flat list. The caller owns each *out.
 */
#pragma once

#include "db/pg/rows.h"

struct db;

enum { BASELINES_NAME, BASELINES_SUITE, BASELINES_ORDER };
MUST_USE struct error *baselines_list(struct db *db, struct rows **out);

/* The time of the last use is right to within a few minutes. */
enum { TOKENS_ID, TOKENS_NAME, TOKENS_SCOPE, TOKENS_MACHINES, TOKENS_CREATED_AT, TOKENS_USED_AT };
MUST_USE struct error *tokens_list(struct db *db, struct rows **out);

/* Rows that each have a list of their own. A child's first column, "parent", equals its parent's first column. */
struct nested_list {
	struct rows *parents;
	struct rows *children; /* In the order of their parents. */
	const char *key;       /* Of the children, in a parent's JSON. */
};

bool nested_list_has_child(const struct nested_list *list, size_t parent, size_t child);
/* Returns a new reference. */
json_t *nested_list_json(const struct nested_list *list);
void nested_list_free(struct nested_list *list);
DEFINE_DROP(nested_list, nested_list_free)

/*
 * By name, each with its branches and the changes of its fields. A machine is listed as its main line or, without one,
 * as its first branch. `suite` may be NULL for all.
 */
MUST_USE struct error *machines_list(struct db *db, const char *suite, struct nested_list **out);

/* By name, each with its metrics. The columns that a table shows, of a suite and of a metric: */
enum { SUITES_NAME, SUITES_RUNS, SUITES_MAIN_BRANCH = 5, SUITES_COMMIT_URL, SUITES_RANGE_URL };
enum {
	SUITES_METRIC_NAME = 1,
	SUITES_METRIC_THRESHOLD = 8,
	SUITES_METRIC_STATISTIC,
	SUITES_METRIC_GATES,
	SUITES_METRIC_WATCH
};
MUST_USE struct error *suites_list(struct db *db, struct nested_list **out);
