#include "db/files/unindexed_files.h"

#include "db/files/artifacts.h"
#include "db/pg/db.h"

struct error *unindexed_files_add(struct db *db, const struct sha256 *hash, double added)
{
	static const char sql[] = "INSERT INTO unindexed_file VALUES (decode($1, 'hex'), true, coalesce($2, now()))"
				  " ON CONFLICT DO NOTHING";
	return db_exec(db, sql, DB_ARGS(db_text(hash->text), db_time(added)), NULL);
}

struct error *unindexed_files_list(struct db *db, struct symbol_files *out)
{
	static const char sql[] =
		"SELECT encode(hash, 'hex'), uploaded OR EXISTS (SELECT FROM symbol_file WHERE hash = file.hash AND uploaded)"
		" FROM unindexed_file file"
		" ORDER BY added_at";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct symbol_file *file = vector_add(out);
		sha256_parse(rows_text(rows, i, 0), &file->hash);
		file->uploaded = rows_bool(rows, i, 1);
	}
	return NULL;
}

struct error *unindexed_files_remove(struct db *db, struct hashes hashes)
{
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return db_exec(db, "DELETE FROM unindexed_file WHERE hash IN " HASHES("$1"), DB_ARGS(db_array(&array)), NULL);
}

struct error *unindexed_files_exist(struct db *db, bool *out)
{
	int64_t any;
	TRY(db_query_i64(db, "SELECT EXISTS (SELECT FROM unindexed_file)", DB_NO_ARGS, &any));
	*out = any;
	return NULL;
}
