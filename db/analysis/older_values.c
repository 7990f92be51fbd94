#include "db/analysis/older_values.h"

#include <math.h>

#include "compare/history/series.h"
#include "db/analysis/packed_results.h"
#include "db/pg/columns.h"

enum { RUNS_PER_QUERY = 32 };

static int compare_tests(const void *a, const void *b)
{
	return COMPARE(((const struct wanted_test *)a)->id, ((const struct wanted_test *)b)->id);
}

struct wanted_test *older_search_wants(const struct older_search *search, int64_t test_id)
{
	return bsearch(&(struct wanted_test){ .id = test_id }, search->tests.items, search->tests.count,
		       sizeof *search->tests.items, compare_tests);
}

static bool has_value(const struct packed_result *result)
{
	bool found = result->has_profile;
	vector_for_each(value, &result->values)
		found |= isfinite(value->number);
	return found && !result->failed;
}

/* A test's last value matters most, so the further ones, which show its noise, get only half of the room. */
static void note_result(struct older_search *search, const struct packed_result *result, struct older_order order)
{
	struct wanted_test *test = older_search_wants(search, result->test_id);
	assert(test);
	bool is_usable = has_value(result);
	if (test->is_seen && (!is_usable || test->values >= LEVEL_RUNS))
		return;
	size_t count = search->found.count, room = test->values ? search->most_orders / 2 : search->most_orders;
	bool is_listed = count && search->found.items[count - 1].machine_id == order.machine_id &&
			 search->found.items[count - 1].position == order.position;
	if (!is_listed && count < room)
		vector_push(&search->found, order);
	test->is_seen = true;
	test->values += is_usable;
}

static struct db_array list_unfinished(const struct older_search *search)
{
	struct db_array ids = { .type = DB_I32 };
	vector_for_each(test, &search->tests)
		if (test->values < LEVEL_RUNS && search->found.count < search->most_orders)
			db_array_add(&ids, db_i32((int32_t)test->id));
	return ids;
}

static struct error *search_runs(struct db *db, struct older_search *search, int64_t machine_id,
				 const struct db_columns *runs)
{
	static const char sql[] =
		"SELECT " RESULT_COLUMNS ", run.position"
		" FROM unnest($1, $2) run(id, position)"
		" CROSS JOIN LATERAL (SELECT * FROM result WHERE run_id = run.id AND test_id = ANY ($3) OFFSET 0) result" RESULT_PROFILE_JOIN
		" ORDER BY run.position DESC";
	AUTO_DB_ARRAY tests = list_unfinished(search);
	if (!tests.count)
		return NULL;
	SCOPED(rows) rows = NULL;
	AUTO_PACKED_RESULT result = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_column(runs, 0), db_column(runs, 1), db_array(&tests)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		packed_result_from_row(search->suite, rows, row, &result);
		note_result(search, &result,
			    (struct older_order){ .machine_id = machine_id,
						  .position = rows_i64(rows, row, RESULT_COLUMN_COUNT) });
	}
	return NULL;
}

struct error *older_search_series(struct db *db, struct older_search *search, int64_t machine_id, int64_t to)
{
	static const char sql[] =
		"SELECT id, position"
		" FROM run"
		" WHERE machine_id = $1 AND position <= $2"
		"  AND span_id = ANY (ARRAY(SELECT DISTINCT span_id FROM span_test WHERE test_id = ANY ($3)))"
		" ORDER BY position DESC, id DESC";
	vector_sort(&search->tests, compare_tests);
	AUTO_DB_ARRAY tests = list_unfinished(search);
	if (!tests.count || !machine_id || to < 0)
		return NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id), db_i64(to), db_array(&tests)), &rows));
	for (size_t first = 0; first < rows_count(rows); first += RUNS_PER_QUERY) {
		AUTO_DB_COLUMNS runs = DB_COLUMNS(DB_I64, DB_I64);
		for (size_t row = first; row < MIN(first + RUNS_PER_QUERY, rows_count(rows)); row++)
			db_columns_add_row(&runs,
					   DB_ARGS(db_i64(rows_i64(rows, row, 0)), db_i64(rows_i64(rows, row, 1))));
		TRY(search_runs(db, search, machine_id, &runs));
	}
	return NULL;
}

void older_search_clear(struct older_search *search)
{
	vector_clear(&search->tests);
	vector_clear(&search->found);
}
