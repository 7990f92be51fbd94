#include "db/baseline.h"

#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/order.h"

enum { LONGEST_NAME = 200 };

static struct error *check_name(const char *name)
{
	if (!*name || strlen(name) > LONGEST_NAME)
		return error_new(ERR_INPUT, "a baseline's name has 1 to %d bytes", LONGEST_NAME);
	return NULL;
}

struct error *baseline_set(struct db *db, const char *name, int64_t run)
{
	static const char sql[] = "INSERT INTO baseline"
				  " SELECT suite_id, $1, order_id"
				  " FROM run"
				  " JOIN run_order ON run_order.id = order_id"
				  " WHERE run.id = $2"
				  " ON CONFLICT (suite_id, name) DO UPDATE SET order_id = excluded.order_id";
	TRY(check_name(name));
	int64_t is_patch;
	TRY(db_query_i64(db, "SELECT true FROM patch WHERE run_id = $1", DB_ARGS(db_i64(run)), &is_patch));
	if (is_patch)
		return error_new(ERR_INPUT, "a patch run cannot be a baseline, since its next push replaces it");
	uint64_t changed;
	TRY(db_exec(db, sql, DB_ARGS(db_text(name), db_i64(run)), &changed));
	return changed ? NULL : error_new(ERR_NOT_FOUND, "there is no run %" PRId64, run);
}

struct error *baseline_add(struct db *db, int64_t suite_id, const char *name, const char *order, bool *has_runs)
{
	static const char sql[] = "INSERT INTO baseline (suite_id, name, order_id)"
				  " VALUES ($1, $2, $3)"
				  " RETURNING EXISTS (SELECT FROM run WHERE order_id = $3)";
	SCOPED(transaction) transaction = NULL;
	int64_t order_id, any_run;
	TRY(check_name(name));
	TRY(db_begin(db, &transaction));
	TRY(order_find_or_add(db, suite_id, order, &order_id));
	TRY(db_query_i64(db, sql, DB_ARGS(db_i64(suite_id), db_text(name), db_i64(order_id)), &any_run));
	*has_runs = any_run;
	return db_commit(TAKE(transaction));
}

struct error *baseline_order(struct db *db, int64_t suite_id, const char *name, char **order)
{
	static const char sql[] = "SELECT run_order.name"
				  " FROM baseline"
				  " JOIN run_order ON run_order.id = order_id"
				  " WHERE baseline.suite_id = $1 AND baseline.name = $2";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite_id), db_text(name)), &rows));
	*order = rows_count(rows) ? xstrdup(rows_text(rows, 0, 0)) : NULL;
	return NULL;
}

struct error *baseline_remove(struct db *db, const char *suite, const char *name)
{
	static const char sql[] =
		"DELETE FROM baseline USING suite"
		" WHERE suite.id = suite_id AND baseline.name = $2 AND ($1 IS NULL OR suite.name = $1)";
	uint64_t changed;
	TRY(db_exec(db, sql, DB_ARGS(db_text(suite), db_text(name)), &changed));
	return changed ? NULL : error_new(ERR_NOT_FOUND, "there is no baseline %s", name);
}

struct error *baseline_run(struct db *db, const char *name, int64_t after, struct run_ref *before)
{
	/* The run's own series comes first, then its machine's main line, and then its other branches. */
	static const char sql[] =
		"SELECT (SELECT run.id"
		"  FROM machine other"
		"  JOIN run ON run.machine_id = other.id AND run.order_id = baseline.order_id"
		"  WHERE other.suite_id = machine.suite_id AND other.name = machine.name AND " IS_HISTORY(
			"other") "   AND (other.id = machine.id OR other.branch IS DISTINCT FROM machine.branch)"
				 "  ORDER BY other.id = machine.id DESC, other.branch IS NULL DESC, run.id DESC"
				 "  LIMIT 1),"
				 "  machine.name, run_order.name"
				 " FROM run at"
				 " JOIN machine ON machine.id = machine_id"
				 " JOIN baseline ON baseline.suite_id = machine.suite_id AND baseline.name = $1"
				 " JOIN run_order ON run_order.id = baseline.order_id"
				 " WHERE at.id = $2";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(name), db_i64(after)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no baseline %s", name);
	if (rows_is_null(rows, 0, 0))
		return error_new(ERR_NOT_FOUND, "%s has no run at %s, the order of the baseline %s",
				 rows_text(rows, 0, 1), rows_text(rows, 0, 2), name);
	*before = pooled_runs(rows_i64(rows, 0, 0));
	return NULL;
}
