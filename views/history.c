#include "views/history.h"

#include "base/clock.h"
#include "base/text.h"
#include "db/analysis/packed_results.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/suites.h"
#include "views/short_order.h"

json_t *history_name_json(const struct history_name *name)
{
	return json_pack("{so so sI so so}", "suite", json_text(name->suite), "machine", json_text(name->machine), "id",
			 (json_int_t)name->machine_id, "branch", json_text(name->branch), "test",
			 json_text(name->test));
}

json_t *history_run_json(const struct history_run *run)
{
	json_t *object = json_pack("{sI so ss sb}", "run", (json_int_t)run->id, "order", json_text(run->order), "time",
				   clock_format(run->time).text, "failed", run->failed);
	short_order_put(object, "short_order", &run->short_order);
	return object;
}

static void test_runs_clear(struct test_runs *runs)
{
	vector_clear(&runs->orders);
	vector_clear(&runs->ids);
	rows_free(runs->results);
}

static struct error *load_runs(struct db *db, int64_t test_id, int64_t last, struct arena *arena,
			       struct test_runs *runs)
{
	enum { RUN_ID = RESULT_COLUMN_COUNT, RUN_ORDER, RUN_TIME };
	static const char sql[] =
		"SELECT " RESULT_COLUMNS ", run.id, (SELECT name FROM run_order WHERE id = order_id), start_time"
		" FROM run"
		" CROSS JOIN LATERAL (SELECT * FROM result WHERE run_id = run.id AND test_id = $2 LIMIT 1) result" RESULT_PROFILE_JOIN
		" WHERE machine_id = $1 AND run.position >= coalesce((SELECT DISTINCT position FROM run own"
		"   CROSS JOIN LATERAL (SELECT FROM result WHERE run_id = own.id AND test_id = $2 LIMIT 1) has_test"
		"   WHERE own.machine_id = $1 AND $3 IS NOT NULL"
		"   ORDER BY position DESC OFFSET $3 - 1 LIMIT 1), 0)"
		" ORDER BY run.position, run.id";
	TRY(db_query(db, sql, DB_ARGS(db_i64(runs->name.machine_id), db_i32((int32_t)test_id), db_id(last)),
		     &runs->results));
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, runs->name.suite, &suite));
	AUTO_PACKED_RESULT result = { 0 };
	AUTO_ORDER_CACHE orders = { 0 };
	for (size_t row = 0; row < rows_count(runs->results); row++) {
		const char *order = rows_text(runs->results, row, RUN_ORDER);
		int64_t id = rows_i64(runs->results, row, RUN_ID);
		vector_push(&runs->ids, id);
		if (!row || !text_equal(order, rows_text(runs->results, row - 1, RUN_ORDER))) {
			struct history_run first = { .order = arena_text(arena, order),
						     .time = rows_double(runs->results, row, RUN_TIME) };
			TRY(order_shorten(db, &orders, id, first.order, &first.short_order));
			vector_push(&runs->orders, { .run = first, .first_row = row });
		}
		assert(runs->orders.count && runs->orders.items);
		struct test_order *current = &runs->orders.items[runs->orders.count - 1];
		packed_result_from_row(suite, runs->results, row, &result);
		current->run.id = id;
		current->run.failed = result.failed;
		current->row_count++;
	}
	return NULL;
}

static bool is_wanted(const struct history_query *query, int64_t machine_id)
{
	for (size_t i = 0; i < query->machine_id_count; i++)
		if (query->machine_ids[i] == machine_id)
			return true;
	return !query->machine_id_count;
}

/* `sql` gives each machine's id, suite and name, the test's id if its runs are wanted, and the branch. */
static struct error *visit_each(struct db *db, const char *sql, const struct history_query *query, struct arena *arena,
				history_visitor *visit, void *context)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) machines = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(
		db, sql,
		DB_ARGS(db_text(query->test), db_text(query->suite), db_text(query->machine), db_text(query->branch)),
		&machines));
	SCOPED(error) not_found = NULL;
	bool any_found = false;
	for (size_t row = 0; row < rows_count(machines); row++) {
		if (!is_wanted(query, rows_i64(machines, row, 0)))
			continue;
		__attribute__((cleanup(test_runs_clear))) struct test_runs runs = {
			.name = { .suite = arena_text(arena, rows_text(machines, row, 1)),
				  .machine = arena_text(arena, rows_text(machines, row, 2)),
				  .branch = arena_text(arena, rows_text(machines, row, 4)),
				  .test = arena_text(arena, query->test),
				  .machine_id = rows_i64(machines, row, 0) },
		};
		if (!rows_is_null(machines, row, 3)) {
			TRY(load_runs(db, rows_i64(machines, row, 3), query->last, arena, &runs));
			if (!runs.orders.count)
				continue;
		}
		struct error *err = visit(db, query, &runs, context);
		if (error_is(err, ERR_NOT_FOUND)) {
			error_free(not_found);
			not_found = err;
			continue;
		}
		TRY(err);
		any_found = true;
	}
	if (any_found)
		return NULL;
	if (not_found)
		return TAKE(not_found);
	return error_new(ERR_NOT_FOUND, "%s has run a test %s",
			 query->machine_id_count ? "no machine of that id"
			 : query->machine	 ? "no machine of that name"
						 : "no machine",
			 query->test);
}

/* clang-format off */
#define SERIES_OF_TEST(test_column, condition)                                                  \
	"SELECT m.id, s.name, m.name, " test_column ", m.branch"                                \
	" FROM test"                                                                            \
	" JOIN suite s ON s.id = test.suite_id"                                                 \
	" JOIN machine m ON m.suite_id = s.id"                                                  \
	" WHERE test.name = $1 AND ($2 IS NULL OR s.name = $2) AND ($3 IS NULL OR m.name = $3)" \
	"  AND " IS_HISTORY("m") " AND " IS_ON_BRANCH("m", "$4") " AND " condition              \
	" ORDER BY s.name, m.name, m.branch NULLS FIRST, m.id"
/* clang-format on */

struct error *history_visit(struct db *db, const struct history_query *query, struct arena *arena,
			    history_visitor *visit, void *context)
{
	return visit_each(db, SERIES_OF_TEST("test.id", "true"), query, arena, visit, context);
}

struct error *history_visit_names(struct db *db, const struct history_query *query, struct arena *arena,
				  history_visitor *visit, void *context)
{
	static const char sql[] = SERIES_OF_TEST(
		"NULL::integer",
		"(SELECT true"
		" FROM run, LATERAL (SELECT FROM result WHERE run_id = run.id AND test_id = test.id LIMIT 1) found"
		" WHERE machine_id = m.id"
		" ORDER BY position DESC LIMIT 1)");
	return visit_each(db, sql, query, arena, visit, context);
}

struct error *history_visit_machines(struct db *db, const struct history_query *query, struct arena *arena,
				     history_visitor *visit, void *context)
{
	static const char sql[] = "SELECT m.id, s.name, m.name, NULL::integer, m.branch"
				  " FROM machine m"
				  " JOIN suite s ON s.id = m.suite_id"
				  " WHERE ($2 IS NULL OR s.name = $2) AND ($3 IS NULL OR m.name = $3)"
				  "  AND EXISTS (SELECT FROM run WHERE machine_id = m.id)"
				  "  AND " IS_HISTORY("m") " AND " IS_ON_BRANCH(
					  "m", "$4") " ORDER BY s.name, m.name, m.branch NULLS FIRST, m.id";
	return visit_each(db, sql, query, arena, visit, context);
}
