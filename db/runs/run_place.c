#include "db/runs/run_place.h"

#include <fnmatch.h>

#include "base/sha256.h"
#include "base/text.h"
#include "db/pg/db.h"
#include "db/queue.h"
#include "db/runs/order.h"

struct error *machine_check_allowed(const char *machine, const char *pattern)
{
	if (pattern && fnmatch(pattern, machine, 0) != 0)
		return error_new(ERR_DENIED, "machine: the token is only for the machines %s, and not for %s", pattern,
				 machine);
	return NULL;
}

static struct sha256 machine_key(const struct run *run, const char *branch)
{
	AUTO_JSON parts = json_pack("[o o]", json_text(run->suite), json_text(run->machine));
	if (branch)
		json_push(parts, json_text(branch));
	AUTO_BUFFER text = { 0 };
	json_write(parts, &text);
	return sha256_of(buffer_bytes(&text));
}

static struct error *duplicate(const struct run *run, const char *what, int64_t id)
{
	return error_new(ERR_CONFLICT,
			 "Duplicate submission for '%s': %s already has %s %" PRId64
			 " there; merge replace or append accepts it",
			 run->order, run->machine, what, id);
}

static struct error *nothing_to_replace_with(const struct run *run, const char *what, int64_t id)
{
	return error_new(ERR_CONFLICT,
			 "the run has no results, so it does not replace %s %" PRId64
			 " of %s at '%s'; `perfledger delete` removes a run",
			 what, id, run->machine, run->order);
}

static struct error *check_stored(struct db *db, const struct run_place *place)
{
#define AT_PLACE                                     \
	"SELECT max(run.id) FROM run"                \
	" JOIN run_order ON run_order.id = order_id" \
	" WHERE machine_id = $1 AND name = $2"
	static const char with_results[] =
		AT_PLACE " AND (EXISTS (SELECT FROM profile_event"
			 "   WHERE run_id = run.id AND (samples > 0 OR period > 0))"
			 "  OR EXISTS (SELECT FROM result, unnest(numbers, hashes) AS item(number, hash)"
			 "   WHERE run_id = run.id AND hash IS NULL AND abs(number) < 'Infinity'))";
	bool rejects = place->options->merge == MERGE_REJECT;
	int64_t stored = 0;
	if (rejects || (place->options->merge == MERGE_REPLACE && !place->has_results))
		TRY(db_query_i64(db, rejects ? AT_PLACE : with_results,
				 DB_ARGS(db_i64(place->machine_id), db_text(place->run->order)), &stored));
	return stored ? (rejects ? duplicate : nothing_to_replace_with)(place->run, "the run", stored) : NULL;
}

/* The rules of check_stored(), where the earlier run is still queued. */
static struct error *check_against_queued_job(const struct run_place *place, int64_t earlier_job)
{
	const struct run_options *options = place->options;
	const struct run *run = place->run;
	if (options->merge == MERGE_REJECT)
		return duplicate(run, "the run of the queued job", earlier_job);
	if (options->merge == MERGE_REPLACE && !place->has_results)
		return nothing_to_replace_with(run, "the run of the queued job", earlier_job);
	/* A queued job can wait for the earlier one. A run that is being stored now cannot. */
	if (options->is_queueing)
		return NULL;
	return error_new(options->job ? ERR_TRANSIENT : ERR_CONFLICT,
			 "the job %" PRId64
			 " is yet to store a run of %s at '%s': send this one when that is done, or queue it",
			 earlier_job, run->machine, run->order);
}

static bool is_same_order(const char *stored, const char *given)
{
	AUTO_FREE char *name = text_as_utf8(given);
	return text_equal(stored, name) || order_is_same_hash(stored, name, (struct hash_lengths){ 0 });
}

static struct error *check_queued(struct db *db, const struct run_place *place)
{
	static const char sql[] =
		"SELECT job_id, order_name, appends, splits, fields"
		" FROM job_place held"
		" JOIN job ON job.id = job_id AND state IN ('queued', 'running')"
		" WHERE machine = $1 AND job_id <> $2 AND ($4 OR " ORDERS_BEGIN_ALIKE(
			"order_name",
			"$3") ")"
			      "  AND NOT EXISTS (SELECT FROM job_place WHERE job_id = $2 AND machine = $1 AND turn < held.turn)"
			      " ORDER BY turn";
	const struct run_options *options = place->options;
	const struct run *run = place->run;
	struct sha256 key = machine_key(run, place->sent_branch);
	bool must_match = options->select_machine == SELECT_MATCH && options->is_queueing;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(key.text), db_i64(options->job), db_text(run->order), db_bool(must_match)),
		     &rows));
	enum { JOB_ID, ORDER, APPENDS, SPLITS, FIELDS };
	for (size_t i = 0; i < rows_count(rows); i++) {
		AUTO_JSON fields = rows_json(rows, i, FIELDS);
		SCOPED(error) mismatch = machine_check_fields(run, fields);
		bool splits = rows_bool(rows, i, SPLITS);
		if (mismatch && must_match && !splits)
			return TAKE(mismatch);
		bool is_other_machine = mismatch && splits && options->select_machine == SELECT_SPLIT;
		bool both_append = rows_bool(rows, i, APPENDS) && options->merge == MERGE_APPEND;
		if (is_same_order(rows_text(rows, i, ORDER), run->order) && !is_other_machine && !both_append)
			TRY(check_against_queued_job(place, rows_i64(rows, i, JOB_ID)));
	}
	return NULL;
}

/* A job without a reservation, such as one that failed and is retried, must not replace a run that was sent later. */
static struct error *check_not_overtaken(struct db *db, const struct run_place *place)
{
	static const char sql[] =
		"SELECT max(run.id)"
		" FROM run"
		" JOIN run_order ON run_order.id = order_id"
		" JOIN job own ON own.id = $3"
		" WHERE machine_id = $1 AND name = $2"
		"  AND NOT EXISTS (SELECT FROM job_place WHERE job_id = $3)"
		"  AND own.created_at < coalesce("
		"   (SELECT max(created_at) FROM job WHERE run_id = run.id AND finished_at >= run.stored_at),"
		"   run.stored_at)";
	const struct run_options *options = place->options;
	int64_t newer = 0;
	if (options->job && !options->is_queueing && options->merge == MERGE_REPLACE)
		TRY(db_query_i64(db, sql,
				 DB_ARGS(db_i64(place->machine_id), db_text(place->run->order), db_i64(options->job)),
				 &newer));
	return newer ? error_new(ERR_CONFLICT,
				 "the run %" PRId64
				 " of %s at '%s' was sent later than this one, so it is not replaced",
				 newer, place->run->machine, place->run->order)
		     : NULL;
}

struct error *run_place_check(struct db *db, const struct run_place *place)
{
	TRY(check_stored(db, place));
	TRY(check_not_overtaken(db, place));
	return check_queued(db, place);
}

struct error *run_place_reserve(struct db *db, const struct run_place *place)
{
	static const char sql[] = "INSERT INTO job_place (job_id, machine, order_name, appends, splits, fields)"
				  " VALUES ($1, $2, $3, $4, $5, $6)";
	const struct run_options *options = place->options;
	assert(options->job);
	TRY(job_name_run(db, options->job, place->run));
	struct sha256 key = machine_key(place->run, place->sent_branch);
	return db_exec(db, sql,
		       DB_ARGS(db_i64(options->job), db_text(key.text), db_text(place->run->order),
			       db_bool(options->merge == MERGE_APPEND),
			       db_bool(options->select_machine == SELECT_SPLIT), db_json(place->run->machine_fields)),
		       NULL);
}

struct error *run_place_find_job(struct db *db, const struct run *run, int64_t *job)
{
	static const char sql[] = "SELECT min(job_id)"
				  " FROM job_place"
				  " JOIN job ON job.id = job_id AND state IN ('queued', 'running')"
				  " WHERE machine = $1";
	struct sha256 key = machine_key(run, run->branch);
	return db_query_i64(db, sql, DB_ARGS(db_text(key.text)), job);
}
