/* history.h: what the histories of a metric and of functions share: one test's runs on each machine. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "db/runs/order.h"

struct history_query {
	const char *test;
	const char *suite, *machine; /* NULL for all that ran the test. */
	const char *branch;	     /* NULL for all series. */
	const int64_t *machine_ids;  /* If there are any, only these series. After a split, a name fits several. */
	size_t machine_id_count;
	int64_t last; /* How many of each series' latest orders that have the test to cover. 0 for all. */

	/* For views/metric_history.h. */
	const char *metric; /* NULL for the test's main metric. */

	/* For views/symbol_history.h. */
	const char *event;  /* In any spelling. NULL for the first. */
	const char *symbol; /* NULL for the hottest few. */
	const char *binary; /* A path or a file's name that the function has had in any run. NULL for all. */
};

/* Whose history it is. */
struct history_name {
	const char *suite, *machine, *test;
	const char *branch; /* NULL on the main line. */
	int64_t machine_id;
};

/* The order behind a point, and its last run that has the test. */
struct history_run {
	int64_t id;
	const char *order;
	struct short_order short_order;
	double time;
	bool failed; /* Then its numbers are no measurement. */
};

/* Each returns a new object, for the caller to add to: {"suite", "machine", "id", "branch", "test"} and
 * {"run", "order", "time", "failed"}. */
json_t *history_name_json(const struct history_name *name);
json_t *history_run_json(const struct history_run *run);

/* One series' runs that have the test, oldest first. */
struct test_runs {
	struct history_name name;
	VECTOR(struct test_order {
		struct history_run run;
		size_t first_row, row_count;
	}) orders;
	VECTOR(int64_t) ids;  /* Of the runs. */
	struct rows *results; /* For each run, a row for packed_result_from_row(). */
};

typedef struct error *history_visitor(struct db *db, const struct history_query *query, const struct test_runs *runs,
				      void *context);

/*
 * Visits each machine that ran the test, within one snapshot. The names and orders are kept in `arena`. A visitor's
 * ERR_NOT_FOUND skips that machine, and is returned only if no machine is left.
 */
MUST_USE struct error *history_visit(struct db *db, const struct history_query *query, struct arena *arena,
				     history_visitor *visit, void *context);
/* The same, but the visitor gets only the name and id, and no runs. */
MUST_USE struct error *history_visit_names(struct db *db, const struct history_query *query, struct arena *arena,
					   history_visitor *visit, void *context);
/* The same for each machine that has runs, of whatever tests. */
MUST_USE struct error *history_visit_machines(struct db *db, const struct history_query *query, struct arena *arena,
					      history_visitor *visit, void *context);
