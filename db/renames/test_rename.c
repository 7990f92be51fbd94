/*
 * test_rename.c: only the row of `test` has the name, and all else its id. So of two tests that are joined, the one
 * with more runs keeps its id, and only the other's rows are written. That is usually the few nights since the rename.
 */
#include "base/text.h"
#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/machine.h"
#include "db/renames/old_names.h"
#include "db/renames/rename.h"
#include "db/renames/twin_steps.h"

/* SQL for a subquery that has a row if the test has a result in `run`. OFFSET 0 keeps it a lookup in the index. */
#define RESULT_IN_RUN(test) "(SELECT FROM result WHERE run_id = run.id AND test_id = " test " OFFSET 0)"
/* SQL for each `run` that has the test. */
#define RUNS_WITH(test)                                                                       \
	"span_test JOIN run ON run.span_id = span_test.span_id AND span_test.test_id = " test \
	", LATERAL " RESULT_IN_RUN(test) " found"

struct named_tests {
	int64_t suite_id;
	int64_t old_id, new_id; /* 0 if the suite has no such test. */
};

static struct error *find_tests(struct db *db, const struct rename *rename, struct named_tests *out)
{
	/* An old name that still leads to the new one can be freed later. */
	static const char sql[] =
		"SELECT suite.id, old.id, new.id, string_agg(suite.name, ', ') OVER ()"
		" FROM suite"
		" LEFT JOIN test old ON old.suite_id = suite.id AND old.name = $2"
		" LEFT JOIN test new ON new.suite_id = suite.id AND new.name = $3"
		" WHERE coalesce(suite.name = $1, true)"
		"  AND (old.id IS NOT NULL"
		"   OR $4 AND EXISTS (SELECT FROM test_rename WHERE test_id = new.id AND old_name = $2 AND forwards))";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(rename->suite), db_text(rename->old_name), db_text(rename->new_name),
			     db_bool(rename->frees_name)),
		     &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no test %s%s%s", rename->old_name,
				 rename->suite ? " in the suite " : "", rename->suite ?: "");
	if (rows_count(rows) > 1)
		return error_new(ERR_CONFLICT, "several suites have a test %s: name one of %s", rename->old_name,
				 rows_text(rows, 0, 3));
	*out = (struct named_tests){ .suite_id = rows_i64(rows, 0, 0),
				     .old_id = rows_i64(rows, 0, 1),
				     .new_id = rows_i64(rows, 0, 2) };
	return NULL;
}

struct join {
	int64_t moved, kept;  /* The tests' ids. */
	struct db_array runs; /* Those of the moved one. */
};

static void join_clear(struct join *join)
{
	db_array_clear(&join->runs);
}

/* Spans tell which test has the longer history, without a look at any result. */
static struct error *plan_join(struct db *db, const struct named_tests *tests, struct join *join)
{
	static const char is_old_shorter[] =
		"SELECT count(*) FILTER (WHERE test_id = $1) < count(*) FILTER (WHERE test_id = $2)"
		" FROM span_test"
		" JOIN run USING (span_id)"
		" WHERE test_id IN ($1, $2)";
	int64_t moves_old;
	SCOPED(rows) runs = NULL;
	TRY(db_query_i64(db, is_old_shorter, DB_ARGS(db_i64(tests->old_id), db_i64(tests->new_id)), &moves_old));
	join->moved = moves_old ? tests->old_id : tests->new_id;
	join->kept = moves_old ? tests->new_id : tests->old_id;
	TRY(db_query(db, "SELECT run.id FROM " RUNS_WITH("$1") " ORDER BY 1", DB_ARGS(db_i64(join->moved)), &runs));
	for (size_t row = 0; row < rows_count(runs); row++)
		db_array_add(&join->runs, db_i64(rows_i64(runs, row, 0)));
	return NULL;
}

static struct error *check_no_run_has_both(struct db *db, const struct rename *rename, const struct join *join)
{
	enum { RUN, MACHINE, BRANCH, ORDER, COUNT };
	/* clang-format off */
	static const char sql[] =
		"SELECT run.id, machine.name, branch, run_order.name, count(*) OVER ()"
		" FROM machine, run_order, " RUNS_WITH("$1")
		" WHERE run.id = ANY ($2) AND machine.id = machine_id AND run_order.id = order_id"
		" ORDER BY run.id"
		" LIMIT 1";
	/* clang-format on */
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(join->kept), db_array(&join->runs)), &rows));
	if (!rows_count(rows))
		return NULL;
	AUTO_FREE char *name =
		run_name(rows_text(rows, 0, MACHINE), rows_text(rows, 0, BRANCH), rows_text(rows, 0, ORDER));
	uint64_t count = rows_u64(rows, 0, COUNT);
	AUTO_FREE char *others = count > 1 ? xasprintf(", as do %" PRIu64 " more", count - 1) : NULL;
	return error_new(ERR_CONFLICT,
			 "the run %" PRId64 " (%s) has both %s and %s%s, so nothing was renamed:"
			 " replace or delete such runs first",
			 rows_i64(rows, 0, RUN), name, rename->old_name, rename->new_name, others ?: "");
}

/* A change across the rename lies where a series goes from one test to the other. */
static struct error *queue_analysis(struct db *db, const struct join *join)
{
	/* clang-format off */
	static const char sql[] =
		"WITH had AS ("
		"  SELECT machine_id, order_id, position, id, true AS is_moved FROM run WHERE id = ANY ($2)"
		"  UNION ALL"
		"  SELECT machine_id, order_id, position, id, false FROM " RUNS_WITH("$1")
		"  WHERE machine_id IN (SELECT machine_id FROM run WHERE id = ANY ($2)))"
		" SELECT DISTINCT machine_id, order_id"
		" FROM (SELECT *, is_moved <> lag(is_moved) OVER series OR is_moved <> lead(is_moved) OVER series AS meets"
		"  FROM had"
		"  WINDOW series AS (PARTITION BY machine_id ORDER BY position, id)) placed"
		" WHERE meets";
	/* clang-format on */
	SCOPED(rows) places = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(join->kept), db_array(&join->runs)), &places));
	for (size_t row = 0; row < rows_count(places); row++)
		TRY(analysis_queue(db, rows_i64(places, row, 0), rows_i64(places, row, 1)));
	return NULL;
}

/* Each row is found by its run or span and the test together, which the planner would not always do. */
#define MOVE_ROWS(table, key, keys)                                                                  \
	"UPDATE " table " SET test_id = $2 WHERE ctid = ANY (ARRAY("                                 \
	"SELECT found.ctid FROM " keys " wanted(id), LATERAL (SELECT ctid FROM " table " WHERE " key \
	" = wanted.id AND test_id = $1 OFFSET 0) found)) AND test_id = $1"
#define MOVE_IN_RUNS(table) MOVE_ROWS(table, "run_id", "unnest($3)")
#define MOVE_IN_SPANS(table) MOVE_ROWS(table, "span_id", "(SELECT span_id FROM span_test WHERE test_id = $1)")

static struct error *move_rows(struct db *db, const struct join *join)
{
	/* A span that has both tests keeps the blocks of both. Totals name their blocks, so none has to change. */
	static const char *const statements[] = {
		MOVE_IN_RUNS("result"),
		MOVE_IN_RUNS("profile"),
		MOVE_IN_RUNS("profile_event"),
		MOVE_IN_RUNS("profile_unresolved"),
		MOVE_IN_RUNS("symbol_total"),
		MOVE_IN_SPANS("span_symbol"),
		MOVE_IN_SPANS("released_test"),
		"WITH gone AS (DELETE FROM span_test WHERE test_id = $1 RETURNING span_id)"
		" INSERT INTO span_test SELECT span_id, $2 FROM gone ON CONFLICT DO NOTHING",
		"UPDATE step SET test_id = $2 WHERE test_id = $1",
		"UPDATE test_rename SET test_id = $2 WHERE test_id = $1",
		"DELETE FROM test WHERE id = $1",
	};
	for (size_t i = 0; i < COUNT_OF(statements); i++)
		TRY(db_exec(db, statements[i], DB_ARGS(db_i64(join->moved), db_i64(join->kept), db_array(&join->runs)),
			    NULL));
	return NULL;
}

/*
 * A test that failed from its first run may have failed for up to two runs under its other name, too few for an entry.
 * Widening the entry's range lets the analysis move it there, where it would otherwise add a second one.
 */
static struct error *widen_failures(struct db *db, int64_t test_id)
{
	/* clang-format off */
	static const char sql[] =
		"UPDATE step"
		" SET previous_order_id = ("
		"  SELECT order_id"
		"  FROM (SELECT DISTINCT position, order_id FROM " RUNS_WITH("$1")
		"   WHERE machine_id = step.machine_id AND position < (SELECT min(position) FROM run"
		"    WHERE machine_id = step.machine_id AND order_id = step.order_id)"
		"   ORDER BY position DESC LIMIT 3) earlier"
		"  ORDER BY position LIMIT 1)"
		" WHERE test_id = $1 AND kind = 'failure' AND previous_order_id IS NULL";
	/* clang-format on */
	return db_exec(db, sql, DB_ARGS(db_i64(test_id)), NULL);
}

static struct error *join_tests(struct db *db, const struct rename *rename, const struct named_tests *tests,
				struct join *join)
{
	TRY(plan_join(db, tests, join));
	TRY(check_no_run_has_both(db, rename, join));
	TRY(queue_analysis(db, join));
	TRY(move_rows(db, join));
	TRY(twin_steps_merge(db, join->kept, 0));
	return widen_failures(db, join->kept);
}

static struct error *set_name(struct db *db, const struct rename *rename, int64_t suite_id, const struct join *join)
{
	/* The clock may have been set back since a run was stored. */
	static const char sql[] =
		"WITH named AS (UPDATE test SET name = $4 WHERE id = $2),"
		" mutes AS (DELETE FROM mute WHERE suite_id = $1 AND test = $3 RETURNING *),"
		" moved_mutes AS ("
		"  INSERT INTO mute (suite_id, test, machine, reason, since)"
		"  SELECT suite_id, $4, machine, reason, since FROM mutes"
		"  ON CONFLICT DO NOTHING)"
		" INSERT INTO test_rename (test_id, joined_id, old_name, renamed_at, forwards)"
		" SELECT $2, $5, $3, greatest(clock_timestamp(), max(stored_at) + interval '1 microsecond'), $6 FROM run";
	return db_exec(db, sql,
		       DB_ARGS(db_i64(suite_id), db_i64(join->kept), db_text(rename->old_name),
			       db_text(rename->new_name), db_id(join->moved), db_bool(!rename->frees_name)),
		       NULL);
}

struct error *rename_test(struct db *db, const struct rename *rename, struct rename_result *out)
{
	SCOPED(transaction) transaction = NULL;
	struct named_tests tests;
	TRY(rename_check(rename));
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(lock_cleanup(db));
	TRY(find_tests(db, rename, &tests));
	TRY(old_name_release(db, tests.suite_id, rename->old_name));
	TRY(old_name_release(db, tests.suite_id, rename->new_name));
	__attribute__((cleanup(join_clear))) struct join join = { .kept = tests.old_id, .runs.type = DB_I64 };
	if (tests.old_id && tests.new_id)
		TRY(join_tests(db, rename, &tests, &join));
	if (tests.old_id)
		TRY(set_name(db, rename, tests.suite_id, &join));
	TRY(db_commit(TAKE(transaction)));
	*out = (struct rename_result){ .joined = join.moved };
	return NULL;
}
