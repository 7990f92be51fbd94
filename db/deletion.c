/* deletion.c: deleting runs and machines, with all that only they used. */
#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs.h"

/* Names and code are shared between runs and have no counts, so this reads the tables that use them once. */
static struct error *drop_unused(struct db *db)
{
	static const char sql[] =
		"DELETE FROM job WHERE run_id IS NOT NULL AND NOT EXISTS (SELECT FROM run WHERE id = run_id);"
		"DELETE FROM run_order WHERE NOT EXISTS (SELECT FROM run WHERE order_id = run_order.id);"
		"DELETE FROM test WHERE id IN (SELECT id FROM test EXCEPT SELECT DISTINCT test_id FROM result);"
		"DELETE FROM symbol WHERE id IN (SELECT id FROM symbol EXCEPT SELECT DISTINCT symbol_id FROM symbol_total);"
		"DELETE FROM binary_path WHERE id IN (SELECT id FROM binary_path EXCEPT SELECT DISTINCT path_id FROM profile_binary);"
		"DELETE FROM code WHERE key IN (SELECT key FROM code EXCEPT SELECT unnest(code_keys) FROM profile_detail);"
		"DELETE FROM code WHERE ctid IN (SELECT max(ctid) FROM code GROUP BY key HAVING count(*) > 1)";
	return db_script(db, sql);
}

struct error *runs_delete(struct db *db, const int64_t *ids, size_t count)
{
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_deleting(db));
	AUTO_DB_ARRAY all = { .type = DB_I64 };
	for (size_t i = 0; i < count; i++) {
		SCOPED(rows) run = NULL;
		TRY(db_query(db, "SELECT machine_id, order_id FROM run WHERE id = $1", DB_ARGS(db_i64(ids[i])), &run));
		if (!rows_count(run))
			return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, ids[i]);
		TRY(analysis_queue(db, rows_i64(run, 0, 0), rows_i64(run, 0, 1)));
		db_array_add(&all, db_i64(ids[i]));
	}
	TRY(db_exec(db, "DELETE FROM run WHERE id = ANY ($1)", DB_ARGS(db_array(&all)), NULL));
	TRY(drop_unused(db));
	return db_commit(TAKE(transaction));
}

struct error *runs_prune(struct db *db, struct runs_pruning pruning, uint64_t *count)
{
	static const char sql[] = "SELECT id FROM run WHERE CASE WHEN $2 THEN start_time ELSE stored_at END < $1"
				  " AND order_id NOT IN (SELECT order_id FROM baseline)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_time(pruning.before), db_bool(pruning.by_start)), &rows));
	AUTO_VECTOR VECTOR(int64_t) ids = { 0 };
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(&ids, rows_i64(rows, i, 0));
	*count = ids.count;
	return pruning.count_only || !ids.count ? NULL : runs_delete(db, ids.items, ids.count);
}

struct error *machine_delete(struct db *db, int64_t id, uint64_t *runs)
{
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_deleting(db));
	TRY(db_exec(db, "DELETE FROM run WHERE machine_id = $1", DB_ARGS(db_i64(id)), runs));
	TRY(db_exec(db, "DELETE FROM machine WHERE id = $1", DB_ARGS(db_i64(id)), NULL));
	TRY(drop_unused(db));
	return db_commit(TAKE(transaction));
}
