#include "db/renames/machine_rename.h"

#include "db/locks.h"
#include "db/machine.h"
#include "db/renames/rename.h"
#include "db/renames/series.h"
#include "db/runs/run_place.h"

/*
 * An alert would take the runs that are new to it, because they had another name, for runs that have just arrived. So
 * it counts as having dealt with all that are not still waiting for their analysis.
 */
static struct error *mark_as_told(struct db *db, int64_t id, const char *name)
{
	static const char sql[] =
		"INSERT INTO alert_progress (alert_id, machine_id, stored_at)"
		" SELECT alert.id, machine.id, greatest(live_since, analysed.until)"
		" FROM alert, machine, LATERAL ("
		"  SELECT max(stored_at)"
		"  FROM run"
		"  JOIN machine series ON series.id = machine_id AND series.branch IS NOT DISTINCT FROM machine.branch"
		"  WHERE (series.id = $1 OR series.suite_id = machine.suite_id AND series.name = $2)"
		"   AND NOT EXISTS (SELECT FROM analysis_due WHERE machine_id = run.machine_id AND order_id = run.order_id)"
		" ) analysed(until)"
		" WHERE machine.id = $1"
		" ON CONFLICT (machine_id, alert_id) DO UPDATE"
		" SET stored_at = greatest(alert_progress.stored_at, excluded.stored_at)";
	return db_exec(db, sql, DB_ARGS(db_i64(id), db_text(name)), NULL);
}

/* An alert for all suites keeps the old name for as long as another suite has it. *left counts those. */
static struct error *rename_in_alerts(struct db *db, int64_t suite_id, const char *old, const char *name, int64_t *left)
{
	static const char sql[] =
		"WITH named AS ("
		"  SELECT id, suite IS NULL AND EXISTS (SELECT FROM machine WHERE name = $2) AS stays"
		"  FROM alert"
		"  WHERE machine = $2 AND coalesce(suite = (SELECT name FROM suite WHERE id = $1), true)"
		"   AND NOT EXISTS (SELECT FROM machine WHERE suite_id = $1 AND name = $2)),"
		" renamed AS (UPDATE alert SET machine = $3 WHERE id IN (SELECT id FROM named WHERE NOT stays))"
		" SELECT count(*) FROM named WHERE stays";
	return db_query_i64(db, sql, DB_ARGS(db_i64(suite_id), db_text(old), db_text(name)), left);
}

/* Each series joins the one of its branch that has the name, or else takes the name. `into`, unless 0, is for `id`. */
static struct error *move_machine(struct db *db, int64_t id, const char *name, int64_t into, struct rename_result *out)
{
	/* Of namesakes, a run goes to the last. */
	static const char find_target[] = "SELECT max(other.id)"
					  " FROM machine own"
					  " JOIN machine other ON other.suite_id = own.suite_id AND other.name = $2"
					  "  AND other.branch IS NOT DISTINCT FROM own.branch"
					  " WHERE own.id = $1";
	SCOPED(rows) series = NULL;
	AUTO_VECTOR VECTOR(int64_t) targets = { 0 };
	TRY(machine_series(db, id, &series));
	if (!rows_count(series))
		return error_new(ERR_NOT_FOUND, "there is no machine %" PRId64, id);
	for (size_t i = 0; i < rows_count(series); i++)
		TRY(db_query_i64(db, find_target, DB_ARGS(db_i64(rows_i64(series, i, SERIES_ROW_ID)), db_text(name)),
				 vector_add(&targets)));
	*out = (struct rename_result){ 0 };
	for (size_t i = 0; i < targets.count; i++) {
		int64_t own = rows_i64(series, i, SERIES_ROW_ID), target = targets.items[i];
		if (own != id && text_equal(rows_text(series, i, SERIES_ROW_NAME), name))
			continue;
		TRY(mark_as_told(db, own, name));
		/* The trigger move_mutes takes the mutes along. */
		TRY(db_exec(db, "UPDATE machine SET name = $2 WHERE id = $1", DB_ARGS(db_i64(own), db_text(name)),
			    NULL));
		bool is_last_to_join = i + 1 == targets.count || targets.items[i + 1] != target;
		if (into && own == id)
			TRY(series_join(db, own, into));
		else if (target)
			TRY((is_last_to_join ? series_join_quickly : series_join)(db, own, target));
		out->joined |= target;
	}
	return rename_in_alerts(db, rows_i64(series, 0, SERIES_ROW_SUITE_ID), rows_text(series, 0, SERIES_ROW_NAME),
				name, &out->alerts_left);
}

static struct error *rename_unless_taken(struct db *db, int64_t id, const char *name, bool *is_taken)
{
	static const char sql[] =
		"SELECT CASE WHEN own.name = $2 THEN other.id <> $1 AND other.branch IS NULL ELSE true END"
		" FROM machine own"
		" JOIN machine other ON other.suite_id = own.suite_id AND other.name = $2"
		" WHERE own.id = $1"
		" ORDER BY 1 DESC";
	SCOPED(rows) namesakes = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(id), db_text(name)), &namesakes));
	*is_taken = rows_count(namesakes) && rows_bool(namesakes, 0, 0);
	return rows_count(namesakes) ? NULL : move_machine(db, id, name, 0, &(struct rename_result){ 0 });
}

struct error *machine_rename_if_free(struct db *db, int64_t id, const char *name)
{
	return rename_unless_taken(db, id, name, &(bool){ false });
}

struct error *machine_rename(struct db *db, int64_t id, const char *name)
{
	SCOPED(transaction) transaction = NULL;
	bool is_taken;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(rename_unless_taken(db, id, name, &is_taken));
	return is_taken ? error_new(ERR_CONFLICT, "a machine is already called %s", name)
			: db_commit(TAKE(transaction));
}

struct error *machine_merge(struct db *db, int64_t id, int64_t into)
{
	static const char find[] = "SELECT other.name"
				   " FROM machine own"
				   " JOIN machine other ON other.suite_id = own.suite_id AND other.id <> own.id"
				   "  AND other.branch IS NOT DISTINCT FROM own.branch"
				   " WHERE own.id = $1 AND other.id = $2";
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) other = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(db_query(db, find, DB_ARGS(db_i64(id), db_i64(into)), &other));
	if (!rows_count(other))
		return error_new(ERR_INPUT, "a machine can only be merged into another of its suite and branch");
	TRY(move_machine(db, id, rows_text(other, 0, 0), into, &(struct rename_result){ 0 }));
	return db_commit(TAKE(transaction));
}

/* Such a run would bring the old name back. */
static struct error *check_none_is_queued(struct db *db, const struct rows *series)
{
	TRY(lock_machine(db, rows_text(series, 0, SERIES_ROW_NAME)));
	for (size_t i = 0; i < rows_count(series); i++) {
		const struct run run = { .suite = rows_text(series, i, SERIES_ROW_SUITE),
					 .machine = rows_text(series, i, SERIES_ROW_NAME),
					 .branch = rows_text(series, i, SERIES_ROW_BRANCH) };
		int64_t job;
		TRY(run_place_find_job(db, &run, &job));
		if (job)
			return error_new(ERR_CONFLICT,
					 "the job %" PRId64 " is yet to store a run of %s: rename it when that is done",
					 job, run.machine);
	}
	return NULL;
}

struct error *rename_machine(struct db *db, const struct rename *rename, struct rename_result *out)
{
	static const char note[] =
		"WITH in_use AS (DELETE FROM machine_rename WHERE suite_id = $1 AND old_name IN ($2, $3)),"
		" earlier AS (UPDATE machine_rename SET new_name = $3 WHERE suite_id = $1 AND new_name = $2 AND old_name <> $3)"
		" INSERT INTO machine_rename VALUES ($1, $2, $3)";
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) series = NULL;
	int64_t id;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(machine_find_whole(db, rename->suite, rename->old_name, &id));
	TRY(machine_series(db, id, &series));
	const char *old = rows_text(series, 0, SERIES_ROW_NAME);
	TRY(rename_check(&(struct rename){ .old_name = old, .new_name = rename->new_name }));
	TRY(check_none_is_queued(db, series));
	TRY(move_machine(db, id, rename->new_name, 0, out));
	TRY(db_exec(db, note,
		    DB_ARGS(db_i64(rows_i64(series, 0, SERIES_ROW_SUITE_ID)), db_text(old), db_text(rename->new_name)),
		    NULL));
	return db_commit(TAKE(transaction));
}
