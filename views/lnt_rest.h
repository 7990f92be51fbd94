/* lnt_rest.h: look-ups that only LNT's REST API needs, by the ids that it uses. */
#pragma once

#include "model/suite.h"

struct db;

/* The caller owns each *out. */

/* Appends "tests": [{"id", "name"}] to a JSON stream. */
MUST_USE struct error *lnt_write_tests(struct db *db, const struct suite *suite, struct buffer *out);
/* Each gives ERR_NOT_FOUND unless the suite has that order or test. */
MUST_USE struct error *lnt_order_name(struct db *db, const struct suite *suite, int64_t id, char **out);
MUST_USE struct error *lnt_test_name(struct db *db, const struct suite *suite, int64_t id, char **out);
MUST_USE struct error *lnt_test_id(struct db *db, const struct suite *suite, const char *name, int64_t *id);

/* A zeroed list is empty. */
struct lnt_machines VECTOR_OF(struct lnt_machine {
	int64_t id;
	char *name;
	json_t *fields;
});

/* Appends the suite's machines, by id: all, or with an `id` other than 0 only that one, if it exists. */
MUST_USE struct error *lnt_machines_load(struct db *db, const char *suite, int64_t id, struct lnt_machines *out);
void lnt_machine_clear(struct lnt_machine *machine);
void lnt_machines_clear(struct lnt_machines *machines);

#define AUTO_LNT_MACHINE __attribute__((cleanup(lnt_machine_clear))) struct lnt_machine
#define AUTO_LNT_MACHINES __attribute__((cleanup(lnt_machines_clear))) struct lnt_machines

/* A new object with its fields, "id" and "name". */
json_t *lnt_machine_json(const struct lnt_machine *machine);

struct lnt_graph_query {
	int64_t machine, test;
	const struct suite_metric *metric; /* One of the suite's. */
	int64_t limit;			   /* Only so many of the latest samples, or 0 for all. */
};

/* One metric's samples, without those that failed (model/status.h) or are not finite. Owns all that it points to. */
struct lnt_graph {
	struct arena arena;
	VECTOR(struct lnt_graph_point {
		int64_t run;
		const char *order, *date;
		double number;
		const char *hash; /* Set instead of `number` for a hash. */
	}) points;		  /* Latest first. */
};

MUST_USE struct error *lnt_graph_load(struct db *db, const struct suite *suite, const struct lnt_graph_query *query,
				      struct lnt_graph **out);
void lnt_graph_free(struct lnt_graph *graph);
DEFINE_DROP(lnt_graph, lnt_graph_free)

/* Appends [[ORDER, VALUE, {"label", "date", "runID"}]], oldest first. */
void lnt_graph_write(const struct lnt_graph *graph, struct buffer *out);
