#include "db/files/symbol_index.h"

#include "db/files/artifacts.h"
#include "db/pg/columns.h"

struct error *query_build_ids(struct db *db, const char *sql, struct db_args args, struct names *ids)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, args, &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		names_add(ids, rows_text(rows, i, 0));
	return NULL;
}

struct error *symbol_index_add(struct db *db, struct symbol_files files, struct names *new_ids)
{
	/* Sorted, so that runs with new files in common cannot deadlock. */
	/* clang-format off */
	static const char add[] =
		"INSERT INTO symbol_file (build_id, hash, has_code, has_lines, functions, uploaded)"
		" SELECT DISTINCT " PADDED_ID("id") ", decode(hex, 'hex'), code, lines, functions, false"
		" FROM unnest($1, $2, $3, $4, $5) AS file(id, hex, code, lines, functions)"
		" ORDER BY 1, 2"
		" ON CONFLICT DO NOTHING"
		" RETURNING build_id";
	/* clang-format on */
	static const char mark[] =
		"UPDATE symbol_file SET uploaded = true, added_at = now() WHERE hash IN " HASHES("$1");
	AUTO_DB_COLUMNS rows = DB_COLUMNS(DB_TEXT, DB_TEXT, DB_BOOL, DB_BOOL, DB_I64);
	AUTO_DB_ARRAY uploads = { .type = DB_TEXT };
	vector_for_each(file, &files) {
		const struct symbol_content *content = &file->content;
		db_columns_add_row(&rows, DB_ARGS(db_text(content->build_id.text), db_text(file->hash.text),
						  db_bool(content->has_code), db_bool(content->has_lines),
						  db_i64(content->functions)));
		if (file->uploaded)
			db_array_add(&uploads, db_text(file->hash.text));
	}
	struct db_args columns = DB_ARGS(db_column(&rows, 0), db_column(&rows, 1), db_column(&rows, 2),
					 db_column(&rows, 3), db_column(&rows, 4));
	TRY(query_build_ids(db, add, columns, new_ids));
	return uploads.count ? db_exec(db, mark, DB_ARGS(db_array(&uploads)), NULL) : NULL;
}

struct error *symbol_index_forget(struct db *db, struct hashes hashes)
{
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return db_exec(db, "DELETE FROM symbol_file WHERE hash IN " HASHES("$1"), DB_ARGS(db_array(&array)), NULL);
}

struct error *symbol_index_has_files(struct db *db, bool *has_files, bool *has_uploads)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT EXISTS (SELECT FROM symbol_file), EXISTS (SELECT FROM symbol_file WHERE uploaded)",
		     DB_NO_ARGS, &rows));
	*has_files = rows_bool(rows, 0, 0);
	*has_uploads = rows_bool(rows, 0, 1);
	return NULL;
}

struct error *symbol_index_find(struct db *db, const struct symbol_query *query, struct hashes *out)
{
	/*
	 * The limit bounds the work that files with a forged build id can cause. Within it, one file of each kind of
	 * content is chosen before a second of any.
	 */
	/* clang-format off */
	static const char sql[] =
		"SELECT encode(hash, 'hex')"
		" FROM ("
		"  SELECT id, hash"
		"  FROM symbol_file"
		"  WHERE build_id = " PADDED_ID("$1") " AND (functions >= $2 OR (has_lines AND $3))"
		"  ORDER BY row_number() OVER (PARTITION BY has_code, has_lines, functions ORDER BY id),"
		"   has_code DESC, functions DESC"
		"  LIMIT 32) AS chosen"
		" ORDER BY id";
	/* clang-format on */
	return query_hashes(db, sql,
			    DB_ARGS(db_text(query->build_id), db_i64(query->least_functions), db_bool(query->or_lines)),
			    out);
}
