#include "db/lnt_copies.h"

#include "db/db.h"

struct error *lnt_copy_find(struct db *db, const struct lnt_copy *copy, bool *current, int64_t *run)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT fingerprint = $3, run_id FROM lnt_copy WHERE source = $1 AND remote_run = $2",
		     DB_ARGS(db_text(copy->source), db_i64(copy->remote_run), db_text(copy->fingerprint)), &rows));
	*current = rows_count(rows) && rows_bool(rows, 0, 0);
	*run = rows_count(rows) ? rows_i64(rows, 0, 1) : 0;
	return NULL;
}

struct error *lnt_copy_record(struct db *db, const struct lnt_copy *copy, int64_t run)
{
	static const char sql[] = "INSERT INTO lnt_copy VALUES ($1, $2, $3, $4) ON CONFLICT (source, remote_run)"
				  " DO UPDATE SET fingerprint = $3, run_id = $4 WHERE lnt_copy.fingerprint <> $3";
	uint64_t changed;
	TRY(db_exec(db, sql,
		    DB_ARGS(db_text(copy->source), db_i64(copy->remote_run), db_text(copy->fingerprint), db_id(run)),
		    &changed));
	return changed || !run ? NULL : error_new(ERR_CONFLICT, "another pull-lnt has copied it meanwhile");
}
