#include "db/symbol_index.h"

#include "db/db.h"

#define PADDED(id) "rpad(" id ", 40, '0')"

struct error *symbol_index_add(struct db *db, struct symbol_files files, bool uploaded)
{
	/* Sorted, so that runs with new files in common cannot deadlock. The cap bounds what forgeries can cost. */
	static const char sql[] =
		"INSERT INTO symbol_file (build_id, hash, has_code, has_symbols, uploaded)"
		" SELECT DISTINCT padded, decode(hex, 'hex'), code, symbols, $5"
		" FROM unnest($1, $2, $3, $4) AS file(id, hex, code, symbols), " PADDED(
			"file.id") " AS padded"
				   " WHERE (SELECT count(*) FROM symbol_file WHERE build_id = padded) < 32"
				   " ORDER BY 1, 2 ON CONFLICT DO NOTHING";
	static const char mark[] =
		"UPDATE symbol_file SET uploaded = true, added_at = now()"
		" WHERE hash IN (SELECT decode(hex, 'hex') FROM unnest($1) AS hex) AND added_at < now()";
	AUTO_DB_ARRAY ids = { .type = DB_TEXT };
	AUTO_DB_ARRAY hashes = { .type = DB_TEXT };
	AUTO_DB_ARRAY code = { .type = DB_BOOL };
	AUTO_DB_ARRAY symbols = { .type = DB_BOOL };
	vector_for_each(file, &files) {
		db_array_add(&ids, db_text(file->build_id.text));
		db_array_add(&hashes, db_text(file->hash.text));
		db_array_add(&code, db_bool(file->has_code));
		db_array_add(&symbols, db_bool(file->has_symbols));
	}
	TRY(db_exec(db, sql,
		    DB_ARGS(db_array(&ids), db_array(&hashes), db_array(&code), db_array(&symbols), db_bool(uploaded)),
		    NULL));
	return uploaded ? db_exec(db, mark, DB_ARGS(db_array(&hashes)), NULL) : NULL;
}

static struct build_id_text build_id_text_of(const char *hex)
{
	struct build_id_text id = { 0 };
	strncpy(id.text, hex, sizeof id.text - 1);
	return id;
}

struct error *symbol_index_extent(struct db *db, bool *has_files, bool *has_uploads)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT EXISTS (SELECT FROM symbol_file), EXISTS (SELECT FROM symbol_file WHERE uploaded)",
		     DB_NO_ARGS, &rows));
	*has_files = rows_bool(rows, 0, 0);
	*has_uploads = rows_bool(rows, 0, 1);
	return NULL;
}

struct error *symbol_index_find(struct db *db, const char *build_id, struct symbol_files *out)
{
	static const char sql[] = "SELECT encode(hash, 'hex'), has_code, has_symbols FROM symbol_file"
				  " WHERE build_id = " PADDED("$1") " ORDER BY id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(build_id)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct symbol_file file = { .build_id = build_id_text_of(build_id),
					    .has_code = rows_bool(rows, i, 1),
					    .has_symbols = rows_bool(rows, i, 2) };
		if (sha256_parse(rows_text(rows, i, 0), &file.hash))
			vector_push(out, file);
	}
	return NULL;
}

struct error *symbol_wants_set(struct db *db, int64_t run, struct symbol_wants wants)
{
	/* A want that stays keeps its date, or asking debuginfod and resolving again could feed each other. */
	static const char sql[] = "WITH now_wanted AS (SELECT " PADDED(
		"id") " AS padded, min(id) AS id, bool_or(whole) AS whole"
		      "  FROM unnest($2, $3) AS want(id, whole) GROUP BY 1),"
		      " met AS (DELETE FROM symbol_want WHERE run_id = $1 AND build_id NOT IN (SELECT padded FROM now_wanted))"
		      " INSERT INTO symbol_want (run_id, build_id, recorded, binary_too) SELECT $1, * FROM now_wanted"
		      " ON CONFLICT (run_id, build_id) DO UPDATE SET binary_too = excluded.binary_too";
	AUTO_DB_ARRAY ids = { .type = DB_TEXT };
	AUTO_DB_ARRAY whole = { .type = DB_BOOL };
	vector_for_each(want, &wants) {
		db_array_add(&ids, db_text(want->build_id.text));
		db_array_add(&whole, db_bool(want->binary_too));
	}
	return db_exec(db, sql, DB_ARGS(db_i64(run), db_array(&ids), db_array(&whole)), NULL);
}

struct error *symbol_wants_met(struct db *db, struct strings build_ids, struct id_list *runs)
{
	static const char sql[] =
		"SELECT DISTINCT want.run_id FROM unnest($1) AS given"
		" JOIN symbol_file file ON file.build_id = " PADDED(
			"given") " JOIN symbol_want want ON want.build_id = file.build_id"
				 " WHERE (file.has_symbols OR want.binary_too)"
				 " AND NOT EXISTS (SELECT FROM run_artifact WHERE run_id = want.run_id AND hash = file.hash)"
				 " ORDER BY 1 DESC";
	AUTO_DB_ARRAY ids = { .type = DB_TEXT };
	vector_for_each(id, &build_ids)
		db_array_add(&ids, db_text(*id));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(runs, rows_i64(rows, i, 0));
	return NULL;
}

struct error *symbol_wants_claim(struct db *db, struct symbol_wants *out)
{
	static const char sql[] =
		"WITH chosen AS (SELECT build_id FROM symbol_want WHERE ask_at <= now()"
		"  ORDER BY ask_at LIMIT 16),"
		" due AS (SELECT run_id, build_id FROM symbol_want"
		"  WHERE build_id IN (SELECT * FROM chosen) AND ask_at <= now() FOR UPDATE SKIP LOCKED),"
		" asked AS (UPDATE symbol_want want SET ask_at = CASE WHEN run.stored_at > now() - interval '30 days'"
		"   THEN now() + greatest(now() - run.stored_at, interval '10 minutes') END"
		"  FROM due JOIN run ON run.id = due.run_id WHERE (want.run_id, want.build_id) = (due.run_id, due.build_id)"
		"  RETURNING recorded, binary_too)"
		" SELECT recorded, bool_or(binary_too) FROM asked GROUP BY 1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(out,
			    (struct symbol_want){ build_id_text_of(rows_text(rows, i, 0)), rows_bool(rows, i, 1) });
	return NULL;
}
