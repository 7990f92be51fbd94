#include "db/artifacts.h"

#include "db/db.h"

#define STORE_LOCK "hashtext('perfledger store'), hashtext(current_schema())"

struct error *ledger_name(struct db *db, char **out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT name FROM ledger", DB_NO_ARGS, &rows));
	if (rows_count(rows) != 1)
		return error_new(ERR_SYSTEM, "the table ledger must have exactly one row");
	*out = xstrdup(rows_text(rows, 0, 0));
	return NULL;
}

void hashes_to_array(struct hashes hashes, struct db_array *out)
{
	vector_for_each(hash, &hashes)
		db_array_add(out, db_text(hash->text));
}

struct error *artifacts_hold(struct db *db)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock_shared(" STORE_LOCK ")", DB_NO_ARGS, NULL);
}

struct error *artifacts_keep_for_job(struct db *db, int64_t job, struct hashes hashes)
{
	static const char sql[] = "INSERT INTO job_artifact SELECT $1, decode(hash, 'hex') FROM unnest($2) AS hash"
				  " ON CONFLICT DO NOTHING";
	if (!hashes.count)
		return db_exec(db, "DELETE FROM job_artifact WHERE job_id = $1", DB_ARGS(db_i64(job)), NULL);
	AUTO_DB_ARRAY array = { .type = DB_TEXT };
	hashes_to_array(hashes, &array);
	return db_exec(db, sql, DB_ARGS(db_i64(job), db_array(&array)), NULL);
}

struct error *artifacts_keep_for_run(struct db *db, int64_t run, const json_t *manifest, struct hashes hashes)
{
	static const char sql[] =
		"WITH source AS (INSERT INTO run_source VALUES ($1, $2)"
		"  ON CONFLICT (run_id) DO UPDATE SET manifest = excluded.manifest)"
		" INSERT INTO run_artifact SELECT $1, decode(hash, 'hex') FROM unnest($3) AS hash ON CONFLICT DO NOTHING";
	AUTO_DB_ARRAY array = { .type = DB_TEXT };
	hashes_to_array(hashes, &array);
	return db_exec(db, sql, DB_ARGS(db_i64(run), db_json(manifest), db_array(&array)), NULL);
}

struct error *artifacts_lock_manifest(struct db *db, int64_t run, json_t **out)
{
	/* The run first, in the order in which deleting it takes the two. */
	TRY(db_exec(db, "SELECT FROM run WHERE id = $1 FOR KEY SHARE", DB_ARGS(db_i64(run)), NULL));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT manifest FROM run_source WHERE run_id = $1 FOR UPDATE", DB_ARGS(db_i64(run)), &rows));
	*out = rows_count(rows) ? rows_json(rows, 0, 0) : NULL;
	return NULL;
}

struct error *artifacts_release_runs(struct db *db, double before, bool count_only, uint64_t *count)
{
#define OLD_SOURCES "FROM run_source WHERE run_id IN (SELECT id FROM run WHERE stored_at < $1)"
	return db_exec(db, count_only ? "SELECT " OLD_SOURCES : "DELETE " OLD_SOURCES, DB_ARGS(db_time(before)), count);
}

struct error *artifacts_unused(struct db *db, struct hashes hashes, struct artifact_ages ages, struct hashes *out)
{
	static const char sql[] =
		"SELECT hex FROM unnest($1) AS hex, decode(hex, 'hex') AS blob"
		" WHERE NOT EXISTS (SELECT FROM run_artifact a JOIN run ON run.id = a.run_id"
		"   WHERE a.hash = blob AND (run.stored_at < $2) IS NOT TRUE)"
		" AND NOT EXISTS (SELECT FROM job_artifact WHERE hash = blob)"
		" AND NOT EXISTS (SELECT FROM symbol_file WHERE hash = blob AND uploaded AND (added_at < $3) IS NOT TRUE)";
	AUTO_DB_ARRAY array = { .type = DB_TEXT };
	hashes_to_array(hashes, &array);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&array), db_time(ages.runs_before), db_time(ages.uploads_before)),
		     &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		sha256_parse(rows_text(rows, i, 0), vector_add(out));
	return NULL;
}

struct error *artifacts_claim_unused(struct db *db, struct hashes hashes, struct artifact_ages ages, struct hashes *out)
{
	static const char forget[] =
		"DELETE FROM symbol_file WHERE hash IN (SELECT decode(hex, 'hex') FROM unnest($1) AS hex)";
	TRY(db_exec(db, "SELECT pg_advisory_xact_lock(" STORE_LOCK ")", DB_NO_ARGS, NULL));
	TRY(artifacts_unused(db, hashes, ages, out));
	AUTO_DB_ARRAY array = { .type = DB_TEXT };
	hashes_to_array(*out, &array);
	return db_exec(db, forget, DB_ARGS(db_array(&array)), NULL);
}
