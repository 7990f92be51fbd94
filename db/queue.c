#include "db/queue.h"

#include <limits.h>

#include "base/text.h"
#include "db/files/released_files.h"
#include "db/lease.h"
#include "model/run.h"

#define CHANNEL "perfledger_jobs"

/* Matching the attempt shuts out a worker whose job has since gone to another. */
#define WHERE_STILL_LEASED " WHERE id = $1 AND attempts = $2 AND state = 'running'"

enum { LONGEST_PAUSE = 300, LONGEST_ASKED_PAUSE = 24 * 60 * 60 };

/* As job.error_kind stores them and the API shows them. */
static const char *const error_kinds[] = {
	[ERR_INPUT] = "input",	     [ERR_USAGE] = "usage",	  [ERR_NOT_FOUND] = "not-found",
	[ERR_CONFLICT] = "conflict", [ERR_NO_TOKEN] = "no-token", [ERR_DENIED] = "denied",
	[ERR_LIMIT] = "limit",	     [ERR_TRANSIENT] = "passing", [ERR_SYSTEM] = "system",
};

static struct error *notify_workers(struct db *db)
{
	return db_script(db, "NOTIFY " CHANNEL);
}

struct error *job_add(struct db *db, const struct job_request *request, int64_t *id, bool *added)
{
#define KEY "sha256(convert_to($1 || ' ' || $2, 'UTF8'))"
	/*
	 * The lock keeps workers from claiming the queued job until our transaction, whose changes it must see,
	 * commits.
	 */
	static const char waiting[] = "SELECT id FROM job"
				      " WHERE state = 'queued' AND kind = $1 AND payload = $2 AND due_at <= now()"
				      " LIMIT 1"
				      " FOR SHARE SKIP LOCKED";
	static const char insert[] = "INSERT INTO job (kind, key, payload, label, housekeeping, tries, due_at)"
				     " VALUES ($1, " KEY ", $3, $4, $5, $6, now() + $7 * interval '1 second')"
				     " ON CONFLICT (key) DO NOTHING"
				     " RETURNING id";
	AUTO_JSON empty_payload = json_object();
	struct db_value kind = db_text(request->kind), key = db_text(request->key),
			payload = db_json(request->payload ?: empty_payload);
	int64_t existing = 0, inserted = 0;
	if (request->coalesce)
		TRY(db_query_i64(db, waiting, DB_ARGS(kind, payload), &existing));
	if (!existing)
		TRY(db_query_i64(db, insert,
				 DB_ARGS(kind, key, payload, db_text(request->label), db_bool(request->housekeeping),
					 db_i32(request->tries ?: JOB_DEFAULT_TRIES), db_double(request->delay)),
				 &inserted));
	if (!existing && !inserted)
		TRY(db_query_i64(db, "SELECT id FROM job WHERE key = " KEY, DB_ARGS(kind, key), &existing));
	if (id)
		*id = inserted ?: existing;
	if (added)
		*added = inserted;
	return notify_workers(db);
}

struct error *job_name_run(struct db *db, int64_t id, const struct run *run)
{
	return db_exec(db,
		       "UPDATE job SET run_suite = $2, run_machine = $3, run_branch = $4, run_order = $5 WHERE id = $1",
		       DB_ARGS(db_i64(id), db_text(run->suite), db_text(run->machine), db_text(run->branch),
			       db_text(run->order)),
		       NULL);
}

/* A frozen worker's transaction would hold its locks for ever, so its connection is ended first. */
static struct error *rescue_abandoned(struct db *db)
{
	static const char disconnect[] =
		"SELECT pg_terminate_backend(pid)"
		" FROM job"
		" JOIN pg_stat_activity a ON pid = backend"
		" WHERE job.state = 'running' AND lease_until < now() AND backend_start <= started_at"
		"  AND usename = current_user AND datname = current_database() AND pid <> pg_backend_pid()";
	/* A restart of the database is not the job's fault. */
	static const char rescue[] =
		"UPDATE job"
		" SET deaths = lost.deaths, error_kind = 'system', lease_until = NULL,"
		"  state = CASE WHEN lost.deaths >= $1 THEN 'failed' ELSE 'queued' END,"
		"  finished_at = CASE WHEN lost.deaths >= $1 THEN now() END,"
		"  error = 'its worker died or fell silent (' || lost.deaths || ' of at most ' || $1"
		"   || ' times; last on ' || worker || ')'"
		" FROM ("
		"  SELECT id, deaths + (started_at > pg_postmaster_start_time())::int deaths"
		"  FROM job"
		"  WHERE state = 'running'"
		"   AND (lease_until < now() OR (started_at < now() - interval '0.5 s'"
		"    AND NOT EXISTS (SELECT FROM pg_stat_get_activity(backend))))"
		"  FOR NO KEY UPDATE SKIP LOCKED) lost"
		" WHERE job.id = lost.id";
	int64_t running;
	TRY(db_query_i64(db, "SELECT true FROM job WHERE state = 'running' LIMIT 1", DB_NO_ARGS, &running));
	if (!running)
		return NULL;
	TRY(db_exec(db, disconnect, DB_NO_ARGS, NULL));
	return db_exec(db, rescue, DB_ARGS(db_i32(JOB_MOST_DEATHS)), NULL);
}

struct error *job_claim(struct db *db, const char *kind, struct strings except, struct job **out)
{
	static const char sql[] =
		"UPDATE job"
		" SET state = 'running', attempts = attempts + 1, worker = $1, backend = pg_backend_pid(),"
		"  started_at = now(), lease_until = now() + $2 * interval '1 second'"
		" WHERE id = ("
		"  SELECT id FROM job"
		"  WHERE state = 'queued' AND due_at <= now() AND ($3 IS NULL OR kind = $3) AND kind <> ALL ($4)"
		"   AND NOT EXISTS ("
		"    SELECT FROM job_place own"
		"    JOIN job_place ahead ON ahead.machine = own.machine AND ahead.order_name = own.order_name"
		"     AND ahead.turn < own.turn AND NOT (ahead.appends AND own.appends)"
		"    JOIN job earlier ON earlier.id = ahead.job_id AND earlier.state IN ('queued', 'running')"
		"    WHERE own.job_id = job.id)"
		"  ORDER BY housekeeping, id"
		"  LIMIT 1"
		"  FOR NO KEY UPDATE SKIP LOCKED)"
		" RETURNING id, attempts, kind, label, payload, created_at";
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof host - 1);
	AUTO_FREE char *worker = xasprintf("%s:%d", host, getpid());
	SCOPED(rows) rows = NULL;
	AUTO_DB_ARRAY others = db_array_of_texts(except);
	TRY(rescue_abandoned(db));
	TRY(db_query(db, sql, DB_ARGS(db_text(worker), db_double(JOB_LEASE_SECONDS), db_text(kind), db_array(&others)),
		     &rows));
	SCOPED(job) job = rows_count(rows) ? NEW(struct job) : NULL;
	if (job) {
		*job = (struct job){
			.id = rows_i64(rows, 0, 0),
			.attempt = rows_i64(rows, 0, 1),
			.kind = xstrdup(rows_text(rows, 0, 2)),
			.label = xstrdup(rows_text(rows, 0, 3)),
			.payload = rows_json(rows, 0, 4),
			.created = rows_double(rows, 0, 5),
		};
		TRY(lease_start(db_settings_of(db), job->id, job->attempt, &job->lease));
	}
	*out = TAKE(job);
	return NULL;
}

void job_free(struct job *job)
{
	if (!job)
		return;
	lease_end(job->lease);
	free(job->kind);
	free(job->label);
	json_decref(job->payload);
	free(job);
}

struct error *job_finish(struct db *db, const struct job *job, int64_t run, const json_t *result)
{
	static const char sql[] =
		"UPDATE job"
		" SET state = 'done', run_id = $3, result = $4, payload = '{}', error = NULL, error_kind = NULL,"
		"  lease_until = NULL, finished_at = clock_timestamp()" WHERE_STILL_LEASED;
	static const char forget[] =
		"WITH place AS (DELETE FROM job_place WHERE job_id = $1)"
		" DELETE FROM job WHERE id = $1 AND housekeeping AND key IS NULL AND state = 'done'";
	uint64_t changed;
	TRY(db_exec(db, sql, DB_ARGS(db_i64(job->id), db_i64(job->attempt), db_id(run), db_json(result)), &changed));
	if (!changed)
		return error_new(ERR_CONFLICT, "lost the lease on job %" PRId64, job->id);
	TRY(db_exec(db, forget, DB_ARGS(db_i64(job->id)), NULL));
	return notify_workers(db);
}

struct error *job_fail(struct db *db, const struct job *job, const struct error *cause, bool *will_retry)
{
	static const char sql[] = "UPDATE job"
				  " SET faults = faults + 1, error = $3, error_kind = $4, lease_until = NULL,"
				  "  state = CASE WHEN $5 AND faults + 1 < tries THEN 'queued' ELSE 'failed' END,"
				  "  finished_at = CASE WHEN NOT ($5 AND faults + 1 < tries) THEN now() END,"
				  "  due_at = now() + greatest(least(2 ^ faults, $6) * (0.75 + random() / 2), $7)"
				  "   * interval '1 second'" WHERE_STILL_LEASED " RETURNING state = 'queued'";
	int64_t queued;
	TRY(db_query_i64(db, sql,
			 DB_ARGS(db_i64(job->id), db_i64(job->attempt), db_text(error_text(cause)),
				 db_text(error_kinds[error_kind(cause)]), db_bool(error_is(cause, ERR_TRANSIENT)),
				 db_double(LONGEST_PAUSE),
				 db_double(MIN(error_retry_after(cause), LONGEST_ASKED_PAUSE))),
			 &queued));
	*will_retry = queued;
	return notify_workers(db);
}

struct error *job_release(struct db *db, const struct job *job)
{
	TRY(db_exec(db, "UPDATE job SET state = 'queued', lease_until = NULL" WHERE_STILL_LEASED,
		    DB_ARGS(db_i64(job->id), db_i64(job->attempt)), NULL));
	return notify_workers(db);
}

static struct error *no_such_job(int64_t id)
{
	return error_new(ERR_NOT_FOUND, "there is no job %" PRId64, id);
}

struct error *job_retry(struct db *db, int64_t id)
{
	/* Its reservation is dropped, since a later run may have been accepted for the same machine and order. */
	static const char sql[] = "WITH place AS ("
				  "  DELETE FROM job_place"
				  "  WHERE job_id = (SELECT id FROM job WHERE id = $1 AND state = 'failed'))"
				  " UPDATE job"
				  " SET state = 'queued', faults = 0, deaths = 0, due_at = now(), finished_at = NULL"
				  " WHERE id = $1 AND state = 'failed'";
	uint64_t changed;
	TRY(db_exec(db, sql, DB_ARGS(db_i64(id)), &changed));
	if (changed)
		return notify_workers(db);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT state FROM job WHERE id = $1", DB_ARGS(db_i64(id)), &rows));
	if (!rows_count(rows))
		return no_such_job(id);
	return error_new(ERR_CONFLICT, "the job %" PRId64 " has not failed: it is %s", id, rows_text(rows, 0, 0));
}

struct error *jobs_prune(struct db *db, double before, bool count_only, uint64_t *count)
{
#define OLD_FAILURES "FROM job WHERE state = 'failed' AND finished_at < $1"
	/* clang-format off */
	static const char sql[] =
		"WITH gone AS (DELETE " OLD_FAILURES " RETURNING id),"
		" noted AS (" NOTE_RELEASED("job_artifact WHERE job_id IN (SELECT id FROM gone)") ")"
		" SELECT FROM gone";
	/* clang-format on */
	return db_exec(db, count_only ? "SELECT " OLD_FAILURES : sql, DB_ARGS(db_time(before)), count);
}

struct error *queue_listen(struct db *db)
{
	return db_listen(db, CHANNEL);
}

struct error *queue_unfinished(struct db *db, int64_t *count)
{
	static const char sql[] =
		"SELECT count(*) FROM job WHERE state IN ('queued', 'running') AND (attempts > 0 OR due_at <= now())";
	return db_query_i64(db, sql, DB_NO_ARGS, count);
}

struct error *jobs_list(struct db *db, const struct jobs_query *query, struct rows **out)
{
	static const char *const states[] = { "queued", "running", "done", "failed" };
	/* A stored run's own names come first, since it may have been renamed. */
	static const char sql[] =
		"SELECT job.id, kind, label, state, attempts, error, error_kind, run_id run,"
		"  coalesce(suite.name, job.run_suite) suite,"
		"  coalesce(machine.name, result ->> 'machine', job.run_machine) machine,"
		"  CASE WHEN run.id IS NOT NULL THEN machine.branch"
		"   WHEN result ? 'machine' THEN result ->> 'branch' ELSE job.run_branch END branch,"
		"  coalesce(run_order.name, result ->> 'order', job.run_order) \"order\","
		"  result, worker, job.created_at, due_at, started_at, finished_at"
		" FROM ("
		"  SELECT * FROM job"
		"  WHERE ($1 IS NULL OR id = $1) AND ($2 IS NULL OR state = $2) AND ($3 IS NULL OR kind = $3)"
		"   AND ($4 OR NOT housekeeping OR state = 'failed')"
		"  ORDER BY id DESC"
		"  LIMIT $5) job"
		" LEFT JOIN run ON run.id = run_id"
		" LEFT JOIN run_order ON run_order.id = run.order_id"
		" LEFT JOIN machine ON machine.id = run.machine_id"
		" LEFT JOIN suite ON suite.id = machine.suite_id"
		" ORDER BY job.id";
	size_t index;
	if (query->state && !text_find(query->state, states, COUNT_OF(states), &index))
		return error_new(ERR_INPUT, "state: must be queued, running, done or failed");
	return db_query(db, sql,
			DB_ARGS(db_id(query->id), db_text(query->state), db_text(query->kind),
				db_bool(query->housekeeping || query->id || query->kind), db_id(query->last)),
			out);
}

struct error *job_describe(struct db *db, int64_t id, json_t **out)
{
	SCOPED(rows) list = NULL;
	TRY(jobs_list(db, &(struct jobs_query){ .id = id ?: -1 }, &list));
	if (!rows_count(list))
		return no_such_job(id);
	*out = rows_object(list, 0);
	return NULL;
}

struct error *queue_health(struct db *db, struct queue_health *out)
{
	static const char sql[] =
		"SELECT count(*) FILTER (WHERE state = 'queued') queued,"
		"  count(*) FILTER (WHERE state = 'running') running,"
		"  count(*) FILTER (WHERE state = 'failed') failed,"
		"  greatest(extract(epoch FROM now() - min(due_at) FILTER (WHERE state = 'queued')), 0)::float8"
		"   oldest_queued_seconds"
		" FROM job"
		" WHERE state <> 'done'";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	*out = (struct queue_health){ .queued = rows_i64(rows, 0, 0),
				      .running = rows_i64(rows, 0, 1),
				      .failed = rows_i64(rows, 0, 2),
				      .oldest_queued_seconds = rows_double(rows, 0, 3) };
	return NULL;
}
