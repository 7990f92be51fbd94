#include "db/lnt/copies.h"

#include "db/pg/db.h"

struct error *lnt_copy_find(struct db *db, const struct lnt_copy *copy, struct lnt_copy_state *out)
{
	static const char sql[] = "SELECT fingerprint = $3, submitted_here, unexplained, run_id, machine_id"
				  " FROM lnt_copy"
				  " LEFT JOIN run ON run.id = run_id"
				  " WHERE source = $1 AND remote_run = $2";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(copy->source), db_i64(copy->remote_run), db_text(copy->fingerprint)),
		     &rows));
	*out = (struct lnt_copy_state){ 0 };
	if (rows_count(rows))
		*out = (struct lnt_copy_state){
			.current = rows_bool(rows, 0, 0),
			.submitted_here = rows_bool(rows, 0, 1),
			.unexplained = rows_bool(rows, 0, 2),
			.run = rows_i64(rows, 0, 3),
			.machine = rows_i64(rows, 0, 4),
		};
	return NULL;
}

struct error *lnt_copy_record(struct db *db, const struct lnt_copy *copy, int64_t run, bool submitted_here)
{
	static const char sql[] = "INSERT INTO lnt_copy (source, remote_run, fingerprint, run_id, submitted_here)"
				  " VALUES ($1, $2, $3, $4, $5)"
				  " ON CONFLICT (source, remote_run) DO UPDATE"
				  " SET fingerprint = $3, run_id = $4, submitted_here = $5, unexplained = false"
				  " WHERE lnt_copy.fingerprint <> $3 OR lnt_copy.unexplained";
	uint64_t changed;
	TRY(db_exec(db, sql,
		    DB_ARGS(db_text(copy->source), db_i64(copy->remote_run), db_text(copy->fingerprint), db_id(run),
			    db_bool(submitted_here)),
		    &changed));
	return changed ? NULL : error_new(ERR_CONFLICT, "another pull-lnt has copied it meanwhile");
}

struct error *lnt_local_runs_at(struct db *db, const struct lnt_copy *copy, const struct lnt_place *place,
				struct lnt_local_runs *out)
{
	static const char sql[] =
		"SELECT r.id, m.id, bool_or(NOT c.submitted_here), bool_or(c.remote_run <> $2),"
		"  (SELECT count(*) > 1 FROM lnt_machine WHERE machine_id = m.id AND source = $1)"
		" FROM run r"
		" JOIN machine m ON m.id = r.machine_id"
		" JOIN run_order o ON o.id = r.order_id"
		" LEFT JOIN lnt_copy c ON c.run_id = r.id AND c.source = $1"
		" WHERE o.suite_id = $3 AND o.name = $4 AND (m.id = $5 OR m.name = $6 AND m.branch IS NULL)"
		" GROUP BY r.id, m.id"
		" ORDER BY m.id <> $5, r.id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(copy->source), db_i64(copy->remote_run), db_i64(place->suite_id),
			     db_text(place->order), db_i64(place->machine), db_text(place->machine_name)),
		     &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(out, { .run = rows_i64(rows, i, 0),
				   .machine = rows_i64(rows, i, 1),
				   .is_copy = rows_bool(rows, i, 2),
				   .is_matched = rows_bool(rows, i, 2) || rows_bool(rows, i, 3),
				   .is_on_merged_machine = rows_bool(rows, i, 4) });
	return NULL;
}
