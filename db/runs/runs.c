#include "db/runs/runs.h"

#include "base/text.h"
#include "db/pg/db.h"
#include "db/runs/order.h"
#include "db/suites.h"

static struct error *no_such_run(int64_t id)
{
	return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, id);
}

enum name_match { MATCH_EXACT, MATCH_LATEST, MATCH_PREFIX };

/* Both a machine's name and an order may hold an @, so the name is matched against what is stored. */
static struct error *find_by_name(struct db *db, const char *name, int64_t *id)
{
	/* The best match first. For each, the last run of each suite and, for a prefix, of each order. */
	static const char sql[] =
		"SELECT DISTINCT ON (match, m.suite_id, CASE WHEN match = $4 THEN o.id END) run.id, match, o.name"
		" FROM machine m"
		" JOIN run ON run.machine_id = m.id"
		" JOIN run_order o ON o.id = run.order_id,"
		" LATERAL substr($1, length(m.name) + 2) wanted,"
		" LATERAL (SELECT CASE WHEN o.name = wanted THEN $2"
		"   WHEN wanted = 'latest' THEN $3"
		"   WHEN " ORDER_HAS_PREFIX(
			"o.name", "wanted",
			"$5") " THEN $4 END) kind (match)"
			      " WHERE starts_with($1, m.name || '@') AND match IS NOT NULL"
			      " ORDER BY match, m.suite_id, CASE WHEN match = $4 THEN o.id END, m.id DESC, position DESC, run.id DESC";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(name), db_i32(MATCH_EXACT), db_i32(MATCH_LATEST), db_i32(MATCH_PREFIX),
			     db_i32(SHORTEST_HASH_PREFIX)),
		     &rows));
	AUTO_ORDER_CACHE orders = { 0 };
	int64_t found = 0;
	for (size_t row = 0; row < rows_count(rows) && rows_i64(rows, row, 1) == rows_i64(rows, 0, 1); row++) {
		int64_t run = rows_i64(rows, row, 0);
		bool fits = true;
		if (rows_i64(rows, row, 1) == MATCH_PREFIX)
			TRY(order_check_hash(db, &orders, run, rows_text(rows, row, 2), &fits));
		if (fits && found)
			return error_new(ERR_INPUT, "%s fits the runs %" PRId64 " and %" PRId64 ": use an id", name,
					 found, run);
		if (fits)
			found = run;
	}
	if (!found)
		return error_new(ERR_NOT_FOUND,
				 "there is no run %s: a run is an id or MACHINE@ORDER, as `perfledger runs` lists them",
				 name);
	*id = found;
	return NULL;
}

struct error *run_find(struct db *db, const char *name, int64_t *id)
{
	int64_t wanted, found;
	if (!text_to_i64(name, &wanted))
		return find_by_name(db, name, id);
	TRY(db_query_i64(db, "SELECT id FROM run WHERE id = $1", DB_ARGS(db_i64(wanted)), &found));
	if (!found)
		return no_such_run(wanted);
	*id = found;
	return NULL;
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

static struct error *load_results(struct db *db, const char *test, struct run *run)
{
	static const char sql[] = "SELECT " MEASUREMENT_COLUMNS ", name"
				  " FROM result"
				  " JOIN test ON test.id = test_id"
				  " WHERE run_id = $1 AND ($2 IS NULL OR name = $2)"
				  " ORDER BY name";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run->id), db_text(test)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		result_read_row(rows, row, &run->arena, run_test(run, rows_text(rows, row, MEASUREMENT_COLUMN_COUNT)));
	return NULL;
}

struct error *run_load_test(struct db *db, int64_t id, const char *test, struct run **out)
{
	static const char sql[] = "SELECT s.name, m.name, o.name, start_time, end_time, run.fields, machine_fields"
				  " FROM run"
				  " JOIN machine m ON m.id = machine_id"
				  " JOIN (SELECT id, name FROM suite) s ON s.id = m.suite_id"
				  " JOIN run_order o ON o.id = order_id"
				  " WHERE run.id = $1";
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(db, sql, DB_ARGS(db_i64(id)), &rows));
	if (!rows_count(rows))
		return no_such_run(id);
	SCOPED(run) run = run_new();
	run->id = id;
	run->suite = arena_text(&run->arena, rows_text(rows, 0, 0));
	run->machine = arena_text(&run->arena, rows_text(rows, 0, 1));
	run->order = arena_text(&run->arena, rows_text(rows, 0, 2));
	run->start_time = rows_double(rows, 0, 3);
	run->end_time = rows_double(rows, 0, 4);
	json_object_update_new(run->fields, rows_json(rows, 0, 5));
	json_object_update_new(run->machine_fields, rows_json(rows, 0, 6));
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, run->suite, &suite));
	vector_for_each(metric, &suite->metrics)
		names_add(&run->metric_names, metric->name);
	TRY(load_results(db, test, run));
	if (test && !run->tests.count)
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no test %s", id, test);
	*out = TAKE(run);
	return NULL;
}

struct error *run_load(struct db *db, int64_t id, struct run **out)
{
	return run_load_test(db, id, NULL, out);
}
