/* lnt_rest.h: look-ups that only LNT's REST API needs, by the ids that it uses. */
#pragma once

#include "model/suite.h"

struct db;

/* The caller owns each *out. */

/* Appends "tests": [{"id", "name"}] to a JSON stream. */
MUST_USE struct error *lnt_write_tests(struct db *db, const struct suite *suite, struct buffer *out);
/* [{"id", "order_id", "order", "start_time", "end_time", "fields"}], in order. Times are in seconds. */
MUST_USE struct error *lnt_list_runs(struct db *db, int64_t machine, json_t **out);
/* ERR_NOT_FOUND unless the suite has an order with that id. */
MUST_USE struct error *lnt_order_name(struct db *db, const struct suite *suite, int64_t id, char **out);

struct lnt_graph_query {
	int64_t machine, test;
	const struct suite_metric *metric, *status; /* Samples in which `status`, if any, is not a pass are left out. */
	int64_t limit;				    /* Only so many of the latest samples, or 0 for all. */
};

/* [{"order", "value", "date", "run"}], in order. ERR_NOT_FOUND unless the suite has the test. */
MUST_USE struct error *lnt_graph(struct db *db, const struct suite *suite, const struct lnt_graph_query *query,
				 json_t **out);
