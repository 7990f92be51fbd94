#include "db/renames/series.h"

#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/machine.h"
#include "db/regressions.h"
#include "db/renames/twin_steps.h"
#include "db/runs/order.h"

static struct db_array run_ids_in(const struct rows *rows, size_t row, int column)
{
	struct db_array runs = { .type = DB_I64 };
	for (struct items ids = rows_items(rows, row, column); ids.left;)
		db_array_add(&runs, db_i64(items_i64(&ids)));
	return runs;
}

static struct error *move_some_runs(struct db *db, const struct db_array *runs, int64_t into)
{
	static const char orders[] = "SELECT machine_id, order_id, name, min(order_time), array_agg(run.id)"
				     " FROM run"
				     " JOIN run_order o ON o.id = order_id"
				     " WHERE run.id = ANY ($1) AND machine_id <> $2"
				     " GROUP BY 1, 2, 3"
				     " ORDER BY 1, min(position)";
	static const char move[] = "UPDATE run"
				   " SET machine_id = $2, position = $3"
				   " WHERE id = ANY ($1)";
	/* A step that is confirmed or triaged moves with its runs. */
	static const char move_steps[] = "UPDATE step"
					 " SET machine_id = $2"
					 " WHERE machine_id = $1 AND order_id = $3 AND " STEP_IS_KEPT
					 "  AND NOT EXISTS (SELECT FROM run WHERE machine_id = $1 AND order_id = $3)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, orders, DB_ARGS(db_array(runs), db_i64(into)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		int64_t from = rows_i64(rows, i, 0), order = rows_i64(rows, i, 1), position;
		AUTO_DB_ARRAY moving = run_ids_in(rows, i, 4);
		TRY(analysis_queue(db, from, order));
		TRY(order_assign_position(db, into, rows_text(rows, i, 2), rows_double(rows, i, 3), &position));
		TRY(db_exec(db, move, DB_ARGS(db_array(&moving), db_i64(into), db_i64(position)), NULL));
		TRY(db_exec(db, move_steps, DB_ARGS(db_i64(from), db_i64(into), db_i64(order)), NULL));
		TRY(analysis_queue(db, into, order));
	}
	return NULL;
}

struct error *machine_take_runs(struct db *db, int64_t id, const int64_t *runs, size_t count)
{
	AUTO_DB_ARRAY ids = db_array_of_ids(runs, count);
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(move_some_runs(db, &ids, id));
	return db_commit(TAKE(transaction));
}

/* The new orders go after the others, and one sort then puts them all in their places. */
static struct error *move_all_runs(struct db *db, int64_t id, int64_t into)
{
	static const char move[] =
		"WITH moved AS ("
		"  UPDATE run own"
		"  SET machine_id = $2, position = coalesce("
		"   (SELECT min(position) FROM run WHERE machine_id = $2 AND order_id = own.order_id),"
		"   position + (SELECT coalesce(max(position) + 1, 0) FROM run WHERE machine_id = $2))"
		"  WHERE machine_id = $1"
		"  RETURNING order_id)"
		" SELECT DISTINCT order_id FROM moved";
	SCOPED(rows) orders = NULL;
	TRY(db_query(db, move, DB_ARGS(db_i64(id), db_i64(into)), &orders));
	TRY(orders_sort_series(db, into, &(bool){ false }));
	for (size_t i = 0; i < rows_count(orders); i++)
		TRY(analysis_queue(db, into, rows_i64(orders, i, 0)));
	return NULL;
}

/* Puts the pushes of both series in the sequence in which they were stored. None is deleted. */
static struct error *move_patch_runs(struct db *db, int64_t id, int64_t into)
{
	enum { RUNS, SUITE, ORDER };
	static const char list[] =
		"SELECT array_agg(run.id), suite_id, '" PATCH_PREFIX "' || label"
		"  || coalesce('~' || nullif(row_number() OVER (PARTITION BY label ORDER BY max(stored_at) DESC) - 1, 0), '')"
		" FROM run"
		" JOIN machine ON machine.id = machine_id"
		" JOIN patch ON run_id = run.id"
		" WHERE machine_id IN ($1, $2)"
		" GROUP BY suite_id, machine_id, order_id, label"
		" ORDER BY max(stored_at)";
	static const char move[] = "UPDATE run SET machine_id = $2, order_id = $3, position = $4 WHERE id = ANY ($1)";
	SCOPED(rows) pushes = NULL;
	TRY(db_query(db, list, DB_ARGS(db_i64(id), db_i64(into)), &pushes));
	for (size_t i = 0; i < rows_count(pushes); i++) {
		AUTO_DB_ARRAY runs = run_ids_in(pushes, i, RUNS);
		int64_t order;
		TRY(order_find_or_add(db, rows_i64(pushes, i, SUITE), rows_text(pushes, i, ORDER), &order));
		TRY(db_exec(db, move, DB_ARGS(db_array(&runs), db_i64(into), db_i64(order), db_i64((int64_t)i)), NULL));
	}
	return NULL;
}

struct error *series_join(struct db *db, int64_t id, int64_t into)
{
	static const char move_rest[] =
		"WITH history AS (UPDATE machine_change SET machine_id = $2 WHERE machine_id = $1),"
		" pairings AS (UPDATE lnt_machine SET machine_id = $2 WHERE machine_id = $1),"
		" progress AS ("
		"  INSERT INTO alert_progress (alert_id, machine_id, stored_at)"
		"  SELECT alert_id, $2, stored_at FROM alert_progress WHERE machine_id = $1"
		"  ON CONFLICT (machine_id, alert_id) DO UPDATE"
		"  SET stored_at = greatest(alert_progress.stored_at, excluded.stored_at))"
		" UPDATE step SET machine_id = $2 WHERE machine_id = $1 AND " STEP_IS_KEPT;
	int64_t is_history;
	TRY(db_query_i64(db, "SELECT " IS_HISTORY("machine") " FROM machine WHERE id = $1", DB_ARGS(db_i64(id)),
			 &is_history));
	TRY(is_history ? move_all_runs(db, id, into) : move_patch_runs(db, id, into));
	TRY(db_exec(db, move_rest, DB_ARGS(db_i64(id), db_i64(into)), NULL));
	TRY(twin_steps_merge(db, 0, into));
	return db_exec(db, "DELETE FROM machine WHERE id = $1", DB_ARGS(db_i64(id)), NULL);
}

struct error *series_join_quickly(struct db *db, int64_t id, int64_t into)
{
	static const char take_over[] =
		"UPDATE machine"
		" SET (name, branch, fields) = (SELECT name, branch, fields FROM machine WHERE id = $2)"
		" WHERE id = $1"
		"  AND (SELECT count(*) FROM run WHERE machine_id = $1) > (SELECT count(*) FROM run WHERE machine_id = $2)";
	uint64_t is_longer;
	TRY(db_exec(db, take_over, DB_ARGS(db_i64(id), db_i64(into)), &is_longer));
	return series_join(db, is_longer ? into : id, is_longer ? id : into);
}
