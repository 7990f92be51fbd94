#include "db/run_place.h"

#include <fnmatch.h>

#include "base/sha256.h"
#include "db/db.h"

struct error *machine_check_allowed(const char *machine, const char *pattern)
{
	if (pattern && fnmatch(pattern, machine, 0) != 0)
		return error_new(ERR_DENIED, "machine: the token is only for the machines %s, and not for %s", pattern,
				 machine);
	return NULL;
}

/* When machines are split, namesakes with other fields have places of their own. */
static struct sha256 key_of(const struct run_place *place)
{
	const struct run *run = place->run;
	AUTO_JSON parts = json_pack("[o o o O?]", json_text(run->suite), json_text(run->machine), json_text(run->order),
				    place->options->select_machine == SELECT_SPLIT ? run->machine_fields : NULL);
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
	static const char sql[] =
		"SELECT max(run.id) FROM run"
		" JOIN run_order ON run_order.id = order_id"
		" WHERE machine_id = $1 AND name = $2"
		" AND ($3 OR profiles > 0 OR EXISTS (SELECT FROM result WHERE run_id = run.id AND metrics <> '{}'))";
	bool rejects = place->options->merge == MERGE_REJECT;
	int64_t stored = 0;
	if (rejects || (place->options->merge == MERGE_REPLACE && !place->has_results))
		TRY(db_query_i64(db, sql,
				 DB_ARGS(db_i64(place->machine_id), db_text(place->run->order), db_bool(rejects)),
				 &stored));
	return stored ? (rejects ? duplicate : nothing_to_replace_with)(place->run, "the run", stored) : NULL;
}

static struct error *check_queued(struct db *db, const struct run_place *place)
{
	static const char sql[] =
		"SELECT min(job_id) FROM job_place held"
		" JOIN job ON job.id = job_id AND state IN ('queued', 'running')"
		" WHERE place = $1 AND NOT (appends AND $3)"
		" AND NOT EXISTS (SELECT FROM job_place WHERE job_id = $2 AND place = $1 AND turn <= held.turn)"
		" AND job_id <> $2";
	const struct run_options *options = place->options;
	const struct run *run = place->run;
	struct sha256 key = key_of(place);
	int64_t ahead;
	TRY(db_query_i64(db, sql,
			 DB_ARGS(db_text(key.text), db_i64(options->job), db_bool(options->merge == MERGE_APPEND)),
			 &ahead));
	if (!ahead)
		return NULL;
	if (options->merge == MERGE_REJECT)
		return duplicate(run, "the run of the queued job", ahead);
	if (options->merge == MERGE_REPLACE && !place->has_results)
		return nothing_to_replace_with(run, "the run of the queued job", ahead);
	/* A job waits for its turn. A run that is stored at once cannot. */
	if (options->is_queueing)
		return NULL;
	return error_new(options->job ? ERR_PASSING : ERR_CONFLICT,
			 "the job %" PRId64
			 " is yet to store a run of %s at '%s': send this one when that is done, or queue it",
			 ahead, run->machine, run->order);
}

struct error *run_place_check(struct db *db, const struct run_place *place)
{
	TRY(check_stored(db, place));
	return check_queued(db, place);
}

struct error *run_place_reserve(struct db *db, const struct run_place *place)
{
	struct sha256 key = key_of(place);
	return db_exec(
		db, "INSERT INTO job_place (job_id, place, appends) VALUES ($1, $2, $3)",
		DB_ARGS(db_i64(place->options->job), db_text(key.text), db_bool(place->options->merge == MERGE_APPEND)),
		NULL);
}
