#include "db/analysis/faults.h"

#include "db/pg/db.h"
#include "db/queue.h"

enum { FIRST_PAUSE = 2, LONGEST_PAUSE = 300 };
enum { FAULT_LOCK = 0x616e6166 };

#define OF_MACHINE ANALYSIS_FAULT_OF("$1")

static struct error *write_failed_job(struct db *db, int64_t machine_id, const char *label, const struct error *cause,
				      int64_t *pause)
{
	static const char add[] =
		"INSERT INTO job (kind, payload, housekeeping, state, tries, due_at)"
		" SELECT '" ANALYSIS_JOB "', jsonb_build_object('machine', $1), true, 'failed', $2, now()"
		" WHERE NOT EXISTS (SELECT FROM job WHERE " OF_MACHINE " AND state = 'failed')";
	static const char update[] = "UPDATE job"
				     " SET label = $2, error = $3, error_kind = 'system', finished_at = now(),"
				     "  attempts = attempts + 1, faults = faults + 1,"
				     "  due_at = now() + least($4 * 2 ^ least(faults, 30), $5) * interval '1 second'"
				     " WHERE " OF_MACHINE " AND state = 'failed'"
				     " RETURNING extract(epoch FROM due_at - now())::bigint";
	TRY(db_exec(db, add, DB_ARGS(db_i64(machine_id), db_i32(JOB_DEFAULT_TRIES)), NULL));
	return db_query_i64(db, update,
			    DB_ARGS(db_i64(machine_id), db_text(label), db_text(error_text(cause)), db_i32(FIRST_PAUSE),
				    db_i32(LONGEST_PAUSE)),
			    pause);
}

struct error *analysis_fault_record(struct db *db, int64_t machine_id, const char *label, const struct error *cause)
{
	static const char drop_retry[] = "DELETE FROM job"
					 " WHERE " OF_MACHINE " AND state = 'queued' AND attempts = 0";
	SCOPED(transaction) transaction = NULL;
	int64_t pause;
	TRY(db_begin(db, &transaction));
	TRY(db_exec(db, "SELECT pg_advisory_xact_lock($1, $2)",
		    DB_ARGS(db_i32(FAULT_LOCK), db_i32((int32_t)machine_id)), NULL));
	TRY(write_failed_job(db, machine_id, label, cause, &pause));
	TRY(db_exec(db, drop_retry, DB_ARGS(db_i64(machine_id)), NULL));
	AUTO_JSON payload = json_pack("{sI}", "machine", (json_int_t)machine_id);
	struct job_request retry = {
		.kind = ANALYSIS_JOB, .payload = payload, .housekeeping = true, .delay = (double)pause
	};
	TRY(job_add(db, &retry, NULL, NULL));
	return db_commit(TAKE(transaction));
}

struct error *analysis_faults_forget(struct db *db, int64_t machine_id)
{
	static const char sql[] =
		"DELETE FROM job"
		" WHERE kind = '" ANALYSIS_JOB "' AND state IN ('queued', 'failed') AND payload ? 'machine'"
		" AND NOT EXISTS (SELECT FROM machine WHERE to_jsonb(id) = payload -> 'machine' AND id <> $1)";
	return db_exec(db, sql, DB_ARGS(db_i64(machine_id)), NULL);
}

struct error *analysis_fault_end_pause(struct db *db, int64_t machine_id)
{
	static const char sql[] = "UPDATE job"
				  " SET due_at = now()"
				  " WHERE id IN ("
				  "  SELECT id FROM job"
				  "  WHERE " OF_MACHINE " AND state = 'failed'"
				  "  FOR NO KEY UPDATE SKIP LOCKED)";
	return db_exec(db, sql, DB_ARGS(db_i64(machine_id)), NULL);
}
