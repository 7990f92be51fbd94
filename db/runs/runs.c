#include "db/runs/runs.h"

#include "db/pg/db.h"
#include "db/suites.h"
#include "model/status.h"

struct error *no_such_run(int64_t id)
{
	return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, id);
}

struct error *run_ids_add(struct db *db, struct run_ref ref, struct run_ids *ids)
{
	static const char sql[] = "SELECT other.id FROM run, run other"
				  " WHERE run.id = $1 AND " IN_POOL("other", "run", "true") " ORDER BY other.id";
	if (!ref.pooled) {
		vector_push(ids, ref.id);
		return NULL;
	}
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(ref.id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(ids, rows_i64(rows, row, 0));
	return rows_count(rows) ? NULL : no_such_run(ref.id);
}

void result_read_row(const struct rows *rows, size_t row, struct arena *arena, struct test_result *out)
{
	struct items samples = rows_items(rows, row, 1), numbers = rows_items(rows, row, 2),
		     hashes = rows_items(rows, row, 3);
	for (struct items metrics = rows_items(rows, row, 0); metrics.left;) {
		struct measurement *value = vector_add(&out->measurements);
		struct bytes hash = items_bytes(&hashes);
		value->metric = (uint32_t)items_i64(&metrics);
		value->sample = (uint32_t)items_i64(&samples);
		value->number = items_double(&numbers);
		value->text = hash.data ? arena_text_n(arena, (const char *)hash.data, hash.size) : NULL;
	}
}

/* Adds the samples of a further run to a test. A run in which it failed is left out once it has been run again. */
static void pool_row(const struct suite *suite, const struct rows *rows, size_t row, struct run *run,
		     struct test_result *test)
{
	if (test_result_failed(suite, run, test, NULL))
		test->measurements.count = 0;
	size_t known = test->measurements.count;
	uint32_t samples = 0;
	vector_for_each(value, &test->measurements)
		samples = MAX(samples, value->sample + 1);
	result_read_row(rows, row, &run->arena, test);
	for (size_t i = known; i < test->measurements.count; i++)
		test->measurements.items[i].sample += samples;
	if (known)
		test_result_sort_by_metric(test);
}

/* Either `test` or `tests` may narrow them down. */
static struct error *load_results(struct db *db, struct run_ids ids, const char *test, struct db_value tests,
				  const struct suite *suite, struct run *run)
{
	static const char sql[] =
		"SELECT " MEASUREMENT_COLUMNS ", name"
		" FROM result"
		" JOIN test ON test.id = test_id"
		" WHERE run_id = ANY ($1) AND ($2 IS NULL OR name = $2) AND ($3 IS NULL OR test_id = ANY ($3))"
		" ORDER BY name, run_id";
	AUTO_DB_ARRAY array = db_array_of_ids(ids.items, ids.count);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&array), db_text(test), tests), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		pool_row(suite, rows, row, run, run_test(run, rows_text(rows, row, MEASUREMENT_COLUMN_COUNT)));
	return NULL;
}

struct error *run_add_results(struct db *db, struct run_ids ids, const struct db_array *tests,
			      const struct suite *suite, struct run *run)
{
	return load_results(db, ids, NULL, db_array(tests), suite, run);
}

struct error *run_load_test(struct db *db, struct run_ref ref, const char *test, struct run **out)
{
	static const char sql[] = "SELECT s.name, m.name, o.name, pool.*, run.fields, machine_fields, m.branch"
				  " FROM run"
				  " JOIN machine m ON m.id = machine_id"
				  " JOIN (SELECT id, name FROM suite) s ON s.id = m.suite_id"
				  " JOIN run_order o ON o.id = order_id,"
				  " LATERAL (SELECT min(start_time), max(end_time) FROM run other"
				  "  WHERE " IN_POOL("other", "run", "$2") ") pool"
									   " WHERE run.id = $1";
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(db, sql, DB_ARGS(db_i64(ref.id), db_bool(ref.pooled)), &rows));
	if (!rows_count(rows))
		return no_such_run(ref.id);
	SCOPED(run) run = run_new();
	run->id = ref.id;
	run->suite = arena_text(&run->arena, rows_text(rows, 0, 0));
	run->machine = arena_text(&run->arena, rows_text(rows, 0, 1));
	run->order = arena_text(&run->arena, rows_text(rows, 0, 2));
	run->start_time = rows_double(rows, 0, 3);
	run->end_time = rows_double(rows, 0, 4);
	json_object_update_new(run->fields, rows_json(rows, 0, 5));
	json_object_update_new(run->machine_fields, rows_json(rows, 0, 6));
	run->branch = arena_text(&run->arena, rows_text(rows, 0, 7));
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, run->suite, &suite));
	vector_for_each(metric, &suite->metrics)
		names_add(&run->metric_names, metric->name);
	AUTO_VECTOR struct run_ids ids = { 0 };
	TRY(run_ids_add(db, ref, &ids));
	TRY(load_results(db, ids, test, (struct db_value){ .type = DB_I32, .is_array = true, .is_null = true }, suite,
			 run));
	if (test && !run->tests.count)
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no test %s", ref.id, test);
	*out = TAKE(run);
	return NULL;
}

struct error *run_load(struct db *db, struct run_ref ref, struct run **out)
{
	return run_load_test(db, ref, NULL, out);
}
