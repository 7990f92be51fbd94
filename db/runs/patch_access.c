#include "db/runs/patch_access.h"

#include "db/pg/db.h"
#include "db/runs/run_place.h"
#include "db/runs/runs.h"

/* It does not say whether the thing exists. */
static struct error *refusal(const char *what)
{
	return error_new(ERR_DENIED, "token: with the scope try, it may read only %s, and that is none", what);
}

struct error *patch_job_check(struct db *db, int64_t job)
{
	static const char sql[] = "SELECT true FROM job"
				  " WHERE id = $1 AND (payload #>> '{labels,try}' IS NOT NULL"
				  "  OR EXISTS (SELECT FROM patch WHERE run_id = job.run_id))";
	int64_t is_patch;
	TRY(db_query_i64(db, sql, DB_ARGS(db_i64(job)), &is_patch));
	return is_patch ? NULL : refusal("the jobs of patch runs that are still kept");
}

struct error *patch_run_find(struct db *db, const char *name, const char *machines, struct run_ref *out)
{
	struct run_ref run = { 0 };
	/* Why a name was not found is left out, since that may name other runs. */
	SCOPED(error) err = run_find(db, name, &run);
	if (error_is(err, ERR_TRANSIENT) || error_is(err, ERR_SYSTEM))
		return TAKE(err);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT machine FROM patch_runs WHERE id = $1", DB_ARGS(db_i64(run.id)), &rows));
	if (err || !rows_count(rows))
		return refusal("patch runs");
	TRY(machine_check_allowed(rows_text(rows, 0, 0), machines));
	*out = run;
	return NULL;
}
