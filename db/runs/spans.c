#include "db/runs/spans.h"

#include "base/names.h"
#include "db/pg/db.h"

/* A span is full once its tests have so many results on average, which for nights in shards takes more runs. */
enum { RESULTS_OF_A_TEST = 32, MOST_RUNS = 1024 };

struct error *span_choose(struct db *db, int64_t machine_id, int64_t *span)
{
	static const char sql[] =
		"WITH latest AS (SELECT max(span_id) AS id FROM run WHERE machine_id = $1)"
		" SELECT coalesce("
		"  (SELECT id FROM latest, LATERAL (SELECT count(*), sum(tests) FROM run WHERE span_id = latest.id) runs"
		"   WHERE count < $3 AND sum < $2 * (SELECT count(*) FROM span_test WHERE span_id = latest.id)),"
		"  nextval('span_ids'))";
	return db_query_i64(db, sql, DB_ARGS(db_i64(machine_id), db_i32(RESULTS_OF_A_TEST), db_i32(MOST_RUNS)), span);
}

/* *done is false if the ids must be looked up again. */
static struct error *try_adding(struct db *db, const struct span_tests *tests, struct test_ids *ids, size_t *added,
				bool *done)
{
	static const char find[] =
		"SELECT id, (SELECT true FROM span_test WHERE span_id = $2 AND test_id = id)"
		" FROM unnest($3) WITH ORDINALITY given(name, number),"
		" LATERAL (SELECT (SELECT id FROM test WHERE name = given.name AND suite_id = $1) OFFSET 0) found(id)"
		" ORDER BY number";
	/* Sorted, so that runs with new names in common cannot deadlock. */
	static const char add_to_suite[] = "INSERT INTO test (suite_id, name)"
					   " SELECT $1, unnest($2) ORDER BY 2"
					   " ON CONFLICT DO NOTHING";
	/* The lock keeps cleanup from deleting a test that no span had. One that it has just deleted is not added. */
	static const char add_to_span[] = "INSERT INTO span_test (span_id, test_id)"
					  " SELECT $1, id FROM test WHERE id = ANY ($2) ORDER BY id FOR KEY SHARE";
	AUTO_DB_ARRAY names = db_array_of_texts(tests->names);
	AUTO_DB_ARRAY new_to_suite = { .type = DB_TEXT };
	AUTO_DB_ARRAY new_to_span = { .type = DB_I32 };
	SCOPED(rows) rows = NULL;
	struct db_value suite = db_i64(tests->suite_id), span = db_i32((int32_t)tests->span);
	TRY(db_query(db, find, DB_ARGS(suite, span, db_array(&names)), &rows));
	ids->count = 0;
	for (size_t i = 0; i < tests->names.count; i++) {
		vector_push(ids, rows_i64(rows, i, 0));
		if (rows_is_null(rows, i, 0))
			db_array_add(&new_to_suite, db_text(tests->names.items[i]));
		else if (rows_is_null(rows, i, 1))
			db_array_add(&new_to_span, db_i32((int32_t)rows_i64(rows, i, 0)));
	}
	uint64_t count = 0;
	if (new_to_suite.count) {
		TRY(db_exec(db, add_to_suite, DB_ARGS(suite, db_array(&new_to_suite)), &count));
		*added += count;
		return NULL;
	}
	if (new_to_span.count)
		TRY(db_exec(db, add_to_span, DB_ARGS(span, db_array(&new_to_span)), &count));
	*done = count == new_to_span.count;
	return NULL;
}

/* Gives 0 for the tests that the span lacks, and may for others too. */
static struct error *find_in_span(struct db *db, const struct span_tests *tests, struct test_ids *ids)
{
	/* Listing a test is cheaper than looking one up. The limit bounds the waste for a small shard. */
	static const char sql[] =
		"SELECT id, name"
		" FROM test"
		" WHERE id = ANY (ARRAY(SELECT test_id FROM span_test WHERE span_id = $1 LIMIT 2 * $2))";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i32((int32_t)tests->span), db_i64((int64_t)tests->names.count)), &rows));
	AUTO_NAMES listed = { 0 };
	for (size_t row = 0; row < rows_count(rows); row++)
		names_add(&listed, rows_text(rows, row, 1));
	ids->count = 0;
	vector_for_each(name, &tests->names) {
		size_t row;
		vector_push(ids, names_find(&listed, *name, &row) ? rows_i64(rows, row, 0) : 0);
	}
	return NULL;
}

struct error *span_add_tests(struct db *db, const struct span_tests *tests, struct test_ids *ids, size_t *added)
{
	TRY(find_in_span(db, tests, ids));
	AUTO_VECTOR struct strings names = { 0 };
	for (size_t i = 0; i < ids->count; i++)
		if (!ids->items[i])
			vector_push(&names, tests->names.items[i]);
	struct span_tests others = { .suite_id = tests->suite_id, .span = tests->span, .names = names };
	AUTO_VECTOR struct test_ids found = { 0 };
	for (bool done = !names.count; !done;)
		TRY(try_adding(db, &others, &found, added, &done));
	for (size_t i = 0, next = 0; next < found.count; i++)
		if (!ids->items[i])
			ids->items[i] = found.items[next++];
	return NULL;
}
