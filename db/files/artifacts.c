#include "db/files/artifacts.h"

#include "base/log.h"
#include "db/files/released_files.h"
#include "db/frames.h"
#include "db/locks.h"

enum { NEEDED_AT_ONCE = 200 };

#define STORE_LOCK "hashtext('perfledger store'), hashtext(current_schema())"

struct error *store_namespace_load(struct db *db, char **out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT name FROM store_namespace", DB_NO_ARGS, &rows));
	if (rows_count(rows) != 1)
		return error_new(ERR_SYSTEM, "the table store_namespace must have exactly one row");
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
	/* clang-format off */
	static const char sql[] =
		"INSERT INTO job_artifact"
		" SELECT $1, hash FROM " HASHES("$2") " given(hash)"
		" ON CONFLICT DO NOTHING";
	/* clang-format on */
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return db_exec(db, sql, DB_ARGS(db_i64(job), db_array(&array)), NULL);
}

struct error *artifacts_release_job(struct db *db, int64_t job, int64_t run)
{
	/* clang-format off */
	static const char sql[] =
		"WITH gone AS (DELETE FROM job_artifact WHERE job_id = $1 RETURNING hash)"
		" " NOTE_RELEASED("(SELECT hash FROM gone EXCEPT SELECT hash FROM run_artifact WHERE run_id = $2) left_over");
	/* clang-format on */
	return db_exec(db, sql, DB_ARGS(db_i64(job), db_i64(run)), NULL);
}

struct error *artifacts_keep_for_run(struct db *db, int64_t run, const json_t *manifest, struct hashes hashes)
{
	/* clang-format off */
	static const char sql[] =
		"WITH source AS ("
		"  INSERT INTO run_source (run_id, packed_manifest)"
		"  VALUES ($1, $2)"
		"  ON CONFLICT (run_id) DO UPDATE SET packed_manifest = excluded.packed_manifest)"
		" INSERT INTO run_artifact (run_id, hash)"
		" SELECT $1, hash"
		" FROM (" HASHES("$3") " EXCEPT SELECT hash FROM run_artifact WHERE run_id = $1) added(hash)";
	/* clang-format on */
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	AUTO_BUFFER text = { 0 };
	AUTO_COMPRESSOR compressor = { 0 };
	json_write(manifest, &text);
	struct bytes frame = frame_compress(&compressor, buffer_bytes(&text));
	return db_exec(db, sql, DB_ARGS(db_i64(run), db_bytes(frame), db_array(&array)), NULL);
}

struct error *manifest_unpack(struct bytes frame, json_t **out)
{
	AUTO_BUFFER text = { 0 };
	TRY(frame_expand(frame, &text));
	return json_parse(buffer_bytes(&text), out);
}

struct error *manifests_pack_some(struct db *db, double *percent)
{
	static const char next[] =
		"SELECT run_id, manifest::text FROM run_source WHERE packed_manifest IS NULL LIMIT 16";
	static const char update[] = "UPDATE run_source SET manifest = NULL, packed_manifest = $2 WHERE run_id = $1";
	static const char progress[] =
		"SELECT coalesce(100 * count(packed_manifest) / nullif(count(*), 0), 100) FROM run_source";
	SCOPED(rows) rows = NULL;
	AUTO_COMPRESSOR compressor = { 0 };
	int64_t done;
	TRY(db_query(db, next, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		TRY(db_exec(db, update,
			    DB_ARGS(db_i64(rows_i64(rows, i, 0)),
				    db_bytes(frame_compress(&compressor, rows_bytes(rows, i, 1)))),
			    NULL));
	TRY(db_query_i64(db, progress, DB_NO_ARGS, &done));
	*percent = (double)done;
	return NULL;
}

struct error *artifacts_lock_manifest(struct db *db, int64_t run, json_t **out)
{
	TRY(lock_runs(db, &run, 1));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT packed_manifest FROM run_source WHERE run_id = $1 FOR UPDATE", DB_ARGS(db_i64(run)),
		     &rows));
	*out = NULL;
	return rows_count(rows) ? manifest_unpack(rows_bytes(rows, 0, 0), out) : NULL;
}

struct error *artifacts_release_run(struct db *db, int64_t run)
{
	static const char sql[] =
		"WITH wants AS (DELETE FROM symbol_want WHERE run_id = $1),"
		" gone AS (DELETE FROM run_artifact WHERE run_id = $1 RETURNING hash) " NOTE_RELEASED("gone");
	/*
	 * This waits for a repair that holds the manifest. As a separate statement, it lets the next see the rows that
	 * the repair added.
	 */
	TRY(db_exec(db, "DELETE FROM run_source WHERE run_id = $1", DB_ARGS(db_i64(run)), NULL));
	return db_exec(db, sql, DB_ARGS(db_i64(run)), NULL);
}

#define OLD_SOURCES "SELECT run_id FROM run_source JOIN run ON run.id = run_id WHERE stored_at < $1"

/* A run that has been replaced since it was listed has a new row of run_source, and is no longer old. */
static struct error *release_if_old(struct db *db, int64_t run, double before, uint64_t *count)
{
	SCOPED(transaction) transaction = NULL;
	uint64_t is_old;
	TRY(db_begin(db, &transaction));
	TRY(db_exec(db, OLD_SOURCES " AND run_id = $2 FOR UPDATE OF run_source", DB_ARGS(db_time(before), db_i64(run)),
		    &is_old));
	if (is_old)
		TRY(artifacts_release_run(db, run));
	*count += is_old;
	return db_commit(TAKE(transaction));
}

struct error *artifacts_release_old_runs(struct db *db, double before, bool count_only, uint64_t *count)
{
	SCOPED(rows) old = NULL;
	TRY(db_query(db, OLD_SOURCES, DB_ARGS(db_time(before)), &old));
	*count = count_only ? rows_count(old) : 0;
	for (size_t i = 0; i < rows_count(old) && !count_only; i++) {
		log_progress("releasing recordings: %zu of %zu runs", i, rows_count(old));
		TRY(release_if_old(db, rows_i64(old, i, 0), before, count));
	}
	return NULL;
}

struct error *artifacts_unused(struct db *db, struct hashes hashes, struct artifact_ages ages, struct hashes *out)
{
	/* OFFSET 0 forces an index look-up for each hash. A join might scan the whole tables. */
	/* clang-format off */
	static const char sql[] =
		"SELECT hex"
		" FROM unnest($1) AS hex, decode(hex, 'hex') AS blob"
		" WHERE NOT EXISTS ("
		"   SELECT FROM " RUN_ARTIFACTS("blob") " kept"
		"   WHERE ($2 IS NULL OR (SELECT stored_at FROM run WHERE id = run_id) >= $2) OFFSET 0)"
		"  AND NOT EXISTS (SELECT FROM job_artifact WHERE hash = blob OFFSET 0)"
		"  AND NOT EXISTS ("
		"   SELECT FROM symbol_file"
		"   WHERE hash = blob AND uploaded AND (added_at < $3) IS NOT TRUE OFFSET 0)"
		"  AND NOT EXISTS (SELECT FROM unindexed_file WHERE hash = blob AND uploaded OFFSET 0)";
	/* clang-format on */
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return query_hashes(db, sql, DB_ARGS(db_array(&array), db_time(ages.runs_before), db_time(ages.uploads_before)),
			    out);
}

struct error *artifacts_try_lock(struct db *db, bool *locked)
{
	int64_t answer;
	TRY(db_query_i64(db, "SELECT pg_try_advisory_xact_lock(" STORE_LOCK ")", DB_NO_ARGS, &answer));
	*locked = answer;
	return NULL;
}

struct error *artifacts_writer_waits(struct db *db, bool *waits)
{
	static const char sql[] =
		"SELECT true FROM pg_locks"
		" WHERE locktype = 'advisory' AND NOT granted AND classid = hashtext('perfledger store')::oid"
		" LIMIT 1";
	int64_t answer;
	TRY(db_query_i64(db, sql, DB_NO_ARGS, &answer));
	*waits = answer;
	return NULL;
}

struct error *artifacts_needed(struct db *db, const struct sha256 *after, struct hashes *out)
{
	static const char sql[] =
		"SELECT encode(hash, 'hex')"
		" FROM ("
		"  (SELECT DISTINCT ON (substr(hash, 1, 7), hash) hash FROM run_artifact"
		"   WHERE substr(hash, 1, 7) >= substr(decode($1, 'hex'), 1, 7) AND hash > decode($1, 'hex')"
		"   ORDER BY substr(hash, 1, 7), hash LIMIT $2)"
		"  UNION"
		"  (SELECT DISTINCT hash FROM job_artifact"
		"   WHERE hash > decode($1, 'hex')"
		"   ORDER BY hash LIMIT $2)"
		"  UNION"
		"  (SELECT DISTINCT hash FROM symbol_file"
		"   WHERE hash > decode($1, 'hex') AND uploaded"
		"   ORDER BY hash LIMIT $2)) needed"
		" ORDER BY hash"
		" LIMIT $2";
	return query_hashes(db, sql, DB_ARGS(db_text(after->text), db_i64(NEEDED_AT_ONCE)), out);
}
