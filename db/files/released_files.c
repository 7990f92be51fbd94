#include "db/files/released_files.h"

struct error *released_files_announce(const struct db_settings *settings, struct hashes hashes, int64_t *note)
{
	static const char sql[] = "INSERT INTO released_files (hashes) VALUES (ARRAY" HASHES("$1") ") RETURNING id";
	SCOPED(db) db = NULL;
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	TRY(db_connect(settings, &db));
	return db_query_i64(db, sql, DB_ARGS(db_array(&array)), note);
}

struct error *released_files_withdraw(struct db *db, int64_t note)
{
	return note ? db_exec(db, "DELETE FROM released_files WHERE id = $1", DB_ARGS(db_i64(note)), NULL) : NULL;
}

struct error *released_files_among(struct db *db, struct hashes hashes, struct hashes *out)
{
	static const char sql[] = "SELECT DISTINCT encode(hash, 'hex')"
				  " FROM released_files, unnest(hashes) AS hash"
				  " WHERE hash IN " HASHES("$1");
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return query_hashes(db, sql, DB_ARGS(db_array(&array)), out);
}

struct error *released_files_note_all(struct db *db)
{
	return db_exec(db, "INSERT INTO released_files (hashes) VALUES (NULL)", DB_NO_ARGS, NULL);
}

struct error *sweep_candidates_open(struct db *db, struct artifact_ages ages, struct sweep_candidates *out)
{
	static const char declare[] =
		"DECLARE sweep_candidates CURSOR WITH HOLD FOR"
		" SELECT encode(hash, 'hex')"
		" FROM ("
		"  SELECT unnest(hashes) FROM released_files WHERE id = ANY ($1)"
		"  UNION"
		"  SELECT hash FROM run, LATERAL (SELECT hash FROM run_artifact WHERE run_id = run.id OFFSET 0) kept"
		"  WHERE stored_at < $2"
		"  UNION"
		"  SELECT hash FROM symbol_file WHERE uploaded AND added_at < $3) candidate(hash)"
		" ORDER BY hash";
	SCOPED(rows) notes = NULL;
	*out = (struct sweep_candidates){ .notes.type = DB_I64 };
	TRY(db_query(db, "SELECT id, hashes IS NULL FROM released_files ORDER BY id", DB_NO_ARGS, &notes));
	for (size_t i = 0; i < rows_count(notes); i++) {
		if (rows_bool(notes, i, 1))
			out->note_of_all = rows_i64(notes, i, 0);
		else
			db_array_add(&out->notes, db_i64(rows_i64(notes, i, 0)));
	}
	TRY(db_exec(db, declare,
		    DB_ARGS(db_array(&out->notes), db_time(ages.runs_before), db_time(ages.uploads_before)), NULL));
	out->db = db;
	return NULL;
}

struct error *sweep_candidates_next(struct sweep_candidates *candidates, struct hashes *out)
{
	return query_hashes(candidates->db, "FETCH 500 FROM sweep_candidates", DB_NO_ARGS, out);
}

struct error *sweep_candidates_finish(struct sweep_candidates *candidates, bool store_was_listed)
{
	/* A locked note is being deleted by the writer that made it. */
	static const char sql[] = "DELETE FROM released_files WHERE id IN ("
				  "  SELECT id FROM released_files WHERE id = ANY ($1) OR (hashes IS NULL AND id <= $2)"
				  "  FOR UPDATE SKIP LOCKED)";
	return db_exec(candidates->db, sql,
		       DB_ARGS(db_array(&candidates->notes), db_i64(store_was_listed ? candidates->note_of_all : 0)),
		       NULL);
}

void sweep_candidates_close(struct sweep_candidates *candidates)
{
	/* If this fails, the cursor has gone with the connection. */
	if (candidates->db)
		error_free(db_script(candidates->db, "CLOSE sweep_candidates"));
	db_array_clear(&candidates->notes);
}
