#include "db/runs/deletion.h"

#include "base/log.h"
#include "base/process/interrupt.h"
#include "db/analysis/analysis.h"
#include "db/files/artifacts.h"
#include "db/locks.h"
#include "db/machine.h"
#include "db/runs/cleanup.h"
#include "db/runs/runs.h"
#include "model/branch.h"

/* The run's rows, for the tests in $2 or, if that is NULL, for all. */
#define OF_TESTS " WHERE run_id = $1 AND ($2 IS NULL OR test_id = ANY ($2))"

static struct error *remove_profiles(struct db *db, int64_t run, struct db_value tests)
{
	static const char sql[] =
		"WITH profiles AS (DELETE FROM profile" OF_TESTS " RETURNING id),"
		" events AS (DELETE FROM profile_event" OF_TESTS "),"
		" unresolved AS (DELETE FROM profile_unresolved" OF_TESTS "),"
		" totals AS (DELETE FROM symbol_total" OF_TESTS "),"
		" details AS (DELETE FROM profile_detail WHERE profile_id = ANY (ARRAY(SELECT id FROM profiles)))"
		" INSERT INTO released_test (span_id, test_id)"
		" SELECT (SELECT span_id FROM run WHERE id = $1), test_id FROM result" OF_TESTS;
	return db_exec(db, sql, DB_ARGS(db_i64(run), tests), NULL);
}

struct error *run_remove_profiles(struct db *db, int64_t run, const int64_t *tests, size_t count)
{
	AUTO_DB_ARRAY ids = db_array_of_ids(tests, count);
	return remove_profiles(db, run, db_array(&ids));
}

/*
 * A run that arrives out of order moves later runs up, and locks their rows in any order. So this takes all of its
 * locks or none, and holds none while it waits. The arriving run then neither waits long nor meets a deadlock.
 */
static struct error *lock_run_rows(struct db *db, const struct db_array *ids)
{
	static const char find_busy[] =
		"SELECT id FROM run WHERE id = ANY ($1)"
		" EXCEPT SELECT id FROM (SELECT id FROM run WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED) locked";
	for (;;) {
		SCOPED(transaction) attempt = NULL;
		int64_t busy;
		TRY(db_begin(db, &attempt));
		TRY(db_query_i64(db, find_busy, DB_ARGS(db_array(ids)), &busy));
		if (!busy)
			return db_commit(TAKE(attempt));
		db_rollback(TAKE(attempt));
		TRY(db_begin(db, &attempt));
		TRY(db_exec(db, "SELECT FROM run WHERE id = $1 FOR UPDATE", DB_ARGS(db_i64(busy)), NULL));
	}
}

/* Call it in a transaction that has lock_runs(). */
static struct error *runs_remove_rows(struct db *db, const int64_t *ids, size_t count)
{
	AUTO_DB_ARRAY array = db_array_of_ids(ids, count);
	for (size_t i = 0; i < count; i++) {
		TRY(remove_profiles(db, ids[i],
				    (struct db_value){ .type = DB_I64, .is_array = true, .is_null = true }));
		TRY(db_exec(db, "DELETE FROM result WHERE run_id = $1", DB_ARGS(db_i64(ids[i])), NULL));
		TRY(artifacts_release_run(db, ids[i]));
	}
	TRY(lock_run_rows(db, &array));
	return db_exec(db, "DELETE FROM run WHERE id = ANY ($1)", DB_ARGS(db_array(&array)), NULL);
}

struct error *runs_remove_at(struct db *db, int64_t machine_id, int64_t order_id, struct removed_runs *removed)
{
	static const char sql[] =
		"SELECT id, min(order_time) OVER () FROM run WHERE machine_id = $1 AND order_id = $2 ORDER BY id";
	SCOPED(rows) rows = NULL;
	AUTO_VECTOR struct run_ids ids = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id), db_i64(order_id)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		*removed =
			(struct removed_runs){ .last_id = rows_i64(rows, i, 0), .order_time = rows_double(rows, i, 1) };
		vector_push(&ids, removed->last_id);
	}
	if (!ids.count)
		return NULL;
	TRY(lock_runs(db, ids.items, ids.count));
	TRY(runs_remove_rows(db, ids.items, ids.count));
	return cleanup_queue(db, CLEANUP_ROWS);
}

static struct error *begin_deleting(struct db *db, struct transaction **transaction)
{
	TRY(db_begin(db, transaction));
	TRY(lock_for_writing(db));
	return lock_deletion(db);
}

/* *missing is the first of the ids that no run has, in which case nothing is deleted, or else 0. */
static struct error *delete_existing(struct db *db, const int64_t *ids, size_t count, int64_t *missing)
{
	static const char find_missing[] =
		"SELECT id FROM unnest($1) wanted(id) WHERE NOT EXISTS (SELECT FROM run WHERE id = wanted.id)";
	static const char find_machines[] = "SELECT DISTINCT machine_id FROM run WHERE id = ANY ($1) ORDER BY 1";
	static const char find_places[] = "SELECT DISTINCT machine_id, order_id FROM run WHERE id = ANY ($1)";
	AUTO_DB_ARRAY wanted = db_array_of_ids(ids, count);
	AUTO_DB_ARRAY orders = { .type = DB_I64 };
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) machines = NULL;
	SCOPED(rows) places = NULL;
	TRY(begin_deleting(db, &transaction));
	TRY(db_query_i64(db, find_missing, DB_ARGS(db_array(&wanted)), missing));
	if (*missing)
		return NULL;
	TRY(db_query(db, find_machines, DB_ARGS(db_array(&wanted)), &machines));
	for (size_t i = 0; i < rows_count(machines); i++)
		TRY(lock_steps(db, rows_i64(machines, i, 0)));
	TRY(lock_runs(db, ids, count));
	TRY(db_query(db, find_places, DB_ARGS(db_array(&wanted)), &places));
	for (size_t i = 0; i < rows_count(places); i++) {
		TRY(analysis_queue(db, rows_i64(places, i, 0), rows_i64(places, i, 1)));
		db_array_add(&orders, db_i64(rows_i64(places, i, 1)));
	}
	TRY(runs_remove_rows(db, ids, count));
	TRY(db_exec(db, "DELETE FROM job WHERE run_id = ANY ($1)", DB_ARGS(db_array(&wanted)), NULL));
	TRY(cleanup_orders(db, &orders));
	return db_commit(TAKE(transaction));
}

struct error *runs_delete(struct db *db, const int64_t *ids, size_t count)
{
	int64_t missing;
	TRY(delete_existing(db, ids, count, &missing));
	return missing ? error_new(ERR_NOT_FOUND, "there is no run %" PRId64, missing) : NULL;
}

/* For one of many, which somebody else may have deleted since they were listed. */
static struct error *delete_listed(struct db *db, int64_t run, size_t listed, uint64_t *count)
{
	int64_t missing;
	TRY(interrupt_check());
	log_progress("deleting runs: %" PRIu64 " of %zu", *count, listed);
	TRY(delete_existing(db, &run, 1, &missing));
	*count += !missing;
	return NULL;
}

struct error *runs_prune(struct db *db, struct runs_pruning pruning, uint64_t *count)
{
	static const char sql[] = "SELECT id FROM run"
				  " WHERE CASE WHEN $2 THEN start_time ELSE stored_at END < $1"
				  "  AND order_id NOT IN (SELECT order_id FROM baseline) AND ($3 IS NULL OR id = $3)"
				  "  AND NOT EXISTS (SELECT FROM patch WHERE run_id = run.id)"
				  " ORDER BY machine_id, position, id";
	struct db_value before = db_time(pruning.before), by_start = db_bool(pruning.by_start);
	SCOPED(rows) old = NULL;
	TRY(db_query(db, sql, DB_ARGS(before, by_start, db_id(0)), &old));
	*count = pruning.count_only ? rows_count(old) : 0;
	for (size_t i = 0; i < rows_count(old) && !pruning.count_only; i++) {
		/* It may have been replaced, or become a baseline, while the others were deleted. */
		int64_t still_old;
		TRY(db_query_i64(db, sql, DB_ARGS(before, by_start, db_id(rows_i64(old, i, 0))), &still_old));
		if (still_old)
			TRY(delete_listed(db, still_old, rows_count(old), count));
	}
	return NULL;
}

/* *done is false if the machine has a run, which arrived meanwhile. */
static struct error *delete_empty_machine(struct db *db, int64_t id, bool *done)
{
	/* Its steps may be all that keeps their tests and orders. No span has the id 0. */
	static const char remove[] =
		"WITH released AS ("
		"  INSERT INTO released_test (span_id, test_id)"
		"  SELECT DISTINCT 0, test_id FROM step WHERE machine_id = $1 AND test_id IS NOT NULL),"
		" deleted AS (DELETE FROM machine WHERE id = $1)"
		" SELECT DISTINCT unnest(ARRAY[order_id, previous_order_id, last_order_id, fixed_order_id])"
		" FROM step"
		" WHERE machine_id = $1";
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) name = NULL;
	int64_t has_runs;
	TRY(begin_deleting(db, &transaction));
	TRY(lock_steps(db, id));
	TRY(db_query(db, "SELECT name FROM machine WHERE id = $1", DB_ARGS(db_i64(id)), &name));
	if (rows_count(name))
		TRY(lock_machine(db, rows_text(name, 0, 0)));
	TRY(db_query_i64(db, "SELECT true FROM run WHERE machine_id = $1 LIMIT 1", DB_ARGS(db_i64(id)), &has_runs));
	*done = !has_runs;
	if (*done) {
		SCOPED(rows) named = NULL;
		AUTO_DB_ARRAY orders = { .type = DB_I32 };
		TRY(db_query(db, remove, DB_ARGS(db_i64(id)), &named));
		for (size_t row = 0; row < rows_count(named); row++)
			db_array_add(&orders, db_i32((int32_t)rows_i64(named, row, 0)));
		TRY(cleanup_orders(db, &orders));
	}
	return db_commit(TAKE(transaction));
}

static struct error *delete_empty_patch_series(struct db *db)
{
	static const char sql[] = "SELECT id FROM machine"
				  " WHERE branch = '" PATCH_BRANCH "'"
				  "  AND NOT EXISTS (SELECT FROM run WHERE machine_id = machine.id)";
	SCOPED(rows) empty = NULL;
	bool done;
	TRY(db_query(db, sql, DB_NO_ARGS, &empty));
	for (size_t i = 0; i < rows_count(empty); i++)
		TRY(delete_empty_machine(db, rows_i64(empty, i, 0), &done));
	return NULL;
}

struct error *patches_prune(struct db *db, double before, bool count_only, uint64_t *count)
{
	/* A push's shards go together, since the rest would pass for the whole. */
	static const char find[] = "SELECT id"
				   " FROM (SELECT id, max(stored_at) OVER (PARTITION BY machine_id, order_id) AS last"
				   "  FROM run"
				   "  JOIN patch ON run_id = run.id) push"
				   " WHERE last < $1"
				   " ORDER BY id";
	/* Those of the pushes that later ones have replaced. */
	static const char forget_jobs[] =
		"DELETE FROM job"
		" WHERE state = 'done' AND finished_at < $1 AND result ->> 'branch' = '" PATCH_BRANCH "'"
		"  AND NOT EXISTS (SELECT FROM run WHERE id = run_id)";
	SCOPED(rows) old = NULL;
	TRY(db_query(db, find, DB_ARGS(db_time(before)), &old));
	*count = count_only ? rows_count(old) : 0;
	if (count_only || !before)
		return NULL;
	for (size_t i = 0; i < rows_count(old); i++)
		TRY(delete_listed(db, rows_i64(old, i, 0), rows_count(old), count));
	TRY(db_exec(db, forget_jobs, DB_ARGS(db_time(before)), NULL));
	return delete_empty_patch_series(db);
}

static struct error *delete_series(struct db *db, int64_t id, uint64_t *runs)
{
	for (bool done = false; !done;) {
		SCOPED(rows) own = NULL;
		uint64_t before = *runs;
		TRY(db_query(db, "SELECT id FROM run WHERE machine_id = $1 ORDER BY position, id", DB_ARGS(db_i64(id)),
			     &own));
		for (size_t i = 0; i < rows_count(own); i++)
			TRY(delete_listed(db, rows_i64(own, i, 0), before + rows_count(own), runs));
		TRY(delete_empty_machine(db, id, &done));
	}
	return NULL;
}

struct error *machine_delete(struct db *db, int64_t id, uint64_t *runs)
{
	SCOPED(rows) series = NULL;
	TRY(machine_series(db, id, &series));
	*runs = 0;
	for (size_t i = 0; i < rows_count(series); i++)
		TRY(delete_series(db, rows_i64(series, i, SERIES_ROW_ID), runs));
	return NULL;
}
