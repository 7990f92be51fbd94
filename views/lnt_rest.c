#include "views/lnt_rest.h"

#include <math.h>

#include "base/json_stream.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"
#include "model/status.h"

struct error *lnt_write_tests(struct db *db, const struct suite *suite, struct buffer *out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT id, name FROM test WHERE suite_id = $1 ORDER BY id", DB_ARGS(db_i64(suite->id)),
		     &rows));
	stream_open(out, "tests", '[');
	for (size_t row = 0; row < rows_count(rows); row++) {
		stream_open(out, NULL, '{');
		stream_integer(out, "id", rows_i64(rows, row, 0));
		stream_text(out, "name", rows_text(rows, row, 1));
		stream_close(out, '}');
	}
	stream_close(out, ']');
	return NULL;
}

/* `sql` takes the suite's id and `id`, and gives a name. */
static struct error *name_by_id(struct db *db, const char *sql, const char *what, const struct suite *suite, int64_t id,
				char **out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite->id), db_i64(id)), &rows));
	if (rows_count(rows) == 0)
		return error_new(ERR_NOT_FOUND, "the suite %s has no %s with the id %" PRId64, suite->name, what, id);
	*out = xstrdup(rows_text(rows, 0, 0));
	return NULL;
}

struct error *lnt_order_name(struct db *db, const struct suite *suite, int64_t id, char **out)
{
	return name_by_id(db, "SELECT name FROM run_order WHERE suite_id = $1 AND id = $2", "order", suite, id, out);
}

struct error *lnt_test_name(struct db *db, const struct suite *suite, int64_t id, char **out)
{
	return name_by_id(db, "SELECT name FROM test WHERE suite_id = $1 AND id = $2", "test", suite, id, out);
}

struct error *lnt_test_id(struct db *db, const struct suite *suite, const char *name, int64_t *id)
{
	TRY(db_query_i64(db, "SELECT id FROM test WHERE suite_id = $1 AND name = $2",
			 DB_ARGS(db_i64(suite->id), db_text(name)), id));
	return *id ? NULL : error_new(ERR_NOT_FOUND, "the suite %s has no test %s", suite->name, name);
}

struct error *lnt_machines_load(struct db *db, const char *suite, int64_t id, struct lnt_machines *out)
{
	static const char sql[] = "SELECT machine.id, machine.name, machine.fields"
				  " FROM machine"
				  " JOIN suite ON suite.id = suite_id"
				  " WHERE suite.name = $1 AND branch IS NULL AND ($2 IS NULL OR machine.id = $2)"
				  " ORDER BY machine.id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(suite), db_id(id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(out, { .id = rows_i64(rows, row, 0),
				   .name = xstrdup(rows_text(rows, row, 1)),
				   .fields = rows_json(rows, row, 2) });
	return NULL;
}

void lnt_machine_clear(struct lnt_machine *machine)
{
	free(machine->name);
	json_decref(machine->fields);
	*machine = (struct lnt_machine){ 0 };
}

void lnt_machines_clear(struct lnt_machines *machines)
{
	vector_for_each(machine, machines)
		lnt_machine_clear(machine);
	vector_clear(machines);
}

json_t *lnt_machine_json(const struct lnt_machine *machine)
{
	json_t *object = json_object();
	json_object_update(object, machine->fields);
	json_put(object, "id", json_integer(machine->id));
	json_put(object, "name", json_text(machine->name));
	return object;
}

static bool is_full(const struct lnt_graph *graph, const struct lnt_graph_query *query)
{
	return query->limit && graph->points.count >= (uint64_t)query->limit;
}

/* Adds a point like `point` for each of the test's samples that passed, the last first. */
static void add_samples(const struct suite *suite, const struct lnt_graph_query *query, struct test_result *test,
			struct lnt_graph_point point, struct lnt_graph *graph)
{
	test_result_sort_by_sample(test);
	const struct measurement *all = test->measurements.items;
	for (size_t left = test->measurements.count; left > 0 && !is_full(graph, query);) {
		const struct measurement *value = NULL;
		bool failed = false;
		for (uint32_t sample = all[left - 1].sample; left > 0 && all[left - 1].sample == sample; left--) {
			const struct measurement *at = &all[left - 1];
			/* The metric may have been added since the suite was loaded. */
			if (at->metric >= suite->metrics.count)
				continue;
			const struct suite_metric *metric = &suite->metrics.items[at->metric];
			failed |= status_is_failure(suite, metric, at->number, query->metric);
			if (metric == query->metric)
				value = at;
		}
		if (!value || failed || !isfinite(value->number))
			continue;
		point.number = value->number;
		point.hash = value->text;
		vector_push(&graph->points, point);
	}
}

struct error *lnt_graph_load(struct db *db, const struct suite *suite, const struct lnt_graph_query *query,
			     struct lnt_graph **out)
{
	enum { RUN_ID = MEASUREMENT_COLUMN_COUNT, RUN_ORDER, RUN_DATE };
	static const char sql[] = "SELECT " MEASUREMENT_COLUMNS ", run.id, run_order.name,"
				  "  to_char(run.start_time AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')"
				  " FROM run"
				  " JOIN run_order ON run_order.id = run.order_id"
				  " JOIN result ON result.run_id = run.id AND result.test_id = $2"
				  " WHERE run.machine_id = $1"
				  " ORDER BY run.position DESC, run.id DESC";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(query->machine), db_i64(query->test)), &rows));
	struct lnt_graph *graph = NEW(struct lnt_graph);
	struct test_result test = { 0 };
	for (size_t row = 0; row < rows_count(rows) && !is_full(graph, query); row++) {
		struct lnt_graph_point point = {
			.run = rows_i64(rows, row, RUN_ID),
			.order = arena_text(&graph->arena, rows_text(rows, row, RUN_ORDER)),
			.date = arena_text(&graph->arena, rows_text(rows, row, RUN_DATE)),
		};
		test.measurements.count = 0;
		result_read_row(rows, row, &graph->arena, &test);
		add_samples(suite, query, &test, point, graph);
	}
	vector_clear(&test.measurements);
	*out = graph;
	return NULL;
}

void lnt_graph_free(struct lnt_graph *graph)
{
	if (!graph)
		return;
	vector_clear(&graph->points);
	arena_clear(&graph->arena);
	free(graph);
}

void lnt_graph_write(const struct lnt_graph *graph, struct buffer *out)
{
	stream_open(out, NULL, '[');
	for (size_t i = graph->points.count; i-- > 0;) {
		const struct lnt_graph_point *point = &graph->points.items[i];
		AUTO_FREE char *run = xasprintf("%" PRId64, point->run);
		stream_open(out, NULL, '[');
		stream_text(out, NULL, point->order);
		if (point->hash)
			stream_text(out, NULL, point->hash);
		else
			stream_number(out, NULL, point->number);
		stream_open(out, NULL, '{');
		stream_text(out, "label", point->order);
		stream_text(out, "date", point->date);
		stream_text(out, "runID", run);
		stream_close(out, '}');
		stream_close(out, ']');
	}
	stream_close(out, ']');
}
