#include "db/files/artifacts.h"

#include "db/files/symbol_index.h"
#include "db/locks.h"
#include "db/pg/db.h"

enum { NEEDED_AT_ONCE = 200 };

#define STORE_LOCK "hashtext('perfledger store'), hashtext(current_schema())"

struct error *store_namespace_load(struct db *db, char **out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT name FROM ledger", DB_NO_ARGS, &rows));
	if (rows_count(rows) != 1)
		return error_new(ERR_SYSTEM, "the table ledger must have exactly one row");
	*out = xstrdup(rows_text(rows, 0, 0));
	return NULL;
}

struct db_array db_array_of_hashes(struct hashes hashes)
{
	struct db_array array = { .type = DB_TEXT };
	vector_for_each(hash, &hashes)
		db_array_add(&array, db_text(hash->text));
	return array;
}

struct error *query_hashes(struct db *db, const char *sql, struct db_args args, struct hashes *out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, args, &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		sha256_parse(rows_text(rows, i, 0), vector_add(out));
	return NULL;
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
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return db_exec(db, sql, DB_ARGS(db_i64(job), db_array(&array)), NULL);
}

struct error *artifacts_keep_for_run(struct db *db, int64_t run, const json_t *manifest, struct hashes hashes)
{
	static const char sql[] =
		"WITH source AS (INSERT INTO run_source VALUES ($1, $2)"
		"  ON CONFLICT (run_id) DO UPDATE SET manifest = excluded.manifest)"
		" INSERT INTO run_artifact SELECT $1, decode(hash, 'hex') FROM unnest($3) AS hash ON CONFLICT DO NOTHING";
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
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
		" AND NOT EXISTS (SELECT FROM symbol_file WHERE hash = blob AND uploaded AND (added_at < $3) IS NOT TRUE)"
		" AND NOT EXISTS (SELECT FROM unindexed_file WHERE hash = blob AND uploaded)";
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return query_hashes(db, sql, DB_ARGS(db_array(&array), db_time(ages.runs_before), db_time(ages.uploads_before)),
			    out);
}

struct error *artifacts_claim_unused(struct db *db, struct hashes hashes, struct artifact_ages ages, struct hashes *out)
{
	TRY(lock_when_free(db, "SELECT pg_try_advisory_xact_lock(" STORE_LOCK ")", DB_NO_ARGS));
	TRY(artifacts_unused(db, hashes, ages, out));
	return symbol_index_forget(db, *out);
}

struct error *artifacts_needed(struct db *db, const struct sha256 *after, struct hashes *out)
{
#define NEXT_OF(table, condition) \
	"(SELECT DISTINCT hash FROM " table " WHERE hash > decode($1, 'hex')" condition " ORDER BY hash LIMIT $2)"
	static const char sql[] = "SELECT encode(hash, 'hex') FROM (" NEXT_OF("run_artifact", "") " UNION " NEXT_OF(
		"job_artifact", "") " UNION " NEXT_OF("symbol_file", " AND uploaded") ") AS needed"
										      " ORDER BY hash LIMIT $2";
	return query_hashes(db, sql, DB_ARGS(db_text(after->text), db_i64(NEEDED_AT_ONCE)), out);
}

struct error *artifacts_describe(struct db *db, struct hashes hashes, json_t **out)
{
	static const char sql[] =
		"WITH given AS (SELECT hex, decode(hex, 'hex') AS hash FROM unnest($1) AS hex),"
		" manifests AS ("
		"  SELECT manifest FROM run_source"
		"  WHERE run_id IN (SELECT max(run_id) FROM run_artifact JOIN given USING (hash) GROUP BY hash)"
		"  UNION ALL SELECT payload::json FROM job"
		"  WHERE id IN (SELECT job_id FROM job_artifact JOIN given USING (hash))),"
		" listed AS ("
		"  SELECT DISTINCT ON (1) file ->> 'hash' AS hex, file ->> 'role' AS role, file ->> 'name' AS name"
		"  FROM manifests, json_array_elements(manifest -> 'files') AS file)"
		" SELECT hex AS hash, role, name,"
		"  (SELECT min(build_id) FROM symbol_file WHERE hash = given.hash) AS build_id,"
		"  (SELECT coalesce(json_agg(json_build_object('id', run.id, 'machine', machine.name, 'order', run_order.name)"
		"    ORDER BY run.id), '[]')"
		"   FROM run_artifact JOIN run ON run.id = run_id"
		"   JOIN machine ON machine.id = machine_id JOIN run_order ON run_order.id = order_id"
		"   WHERE hash = given.hash) AS runs,"
		"  (SELECT coalesce(json_agg(job_id ORDER BY job_id), '[]') FROM job_artifact WHERE hash = given.hash) AS jobs"
		" FROM given LEFT JOIN listed USING (hex)"
		" ORDER BY name, hex";
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return db_query_objects(db, sql, DB_ARGS(db_array(&array)), out);
}
