#include "db/files/lost_files.h"

#include "db/files/artifacts.h"
#include "db/pg/db.h"

struct error *lost_files_note(struct db *db, struct hashes hashes)
{
	static const char sql[] = "INSERT INTO lost_file " HASHES("$1") " EXCEPT SELECT hash FROM lost_file";
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return hashes.count ? db_exec(db, sql, DB_ARGS(db_array(&array)), NULL) : NULL;
}

struct error *lost_files_among(struct db *db, struct hashes hashes, struct hashes *out)
{
	static const char sql[] = "SELECT DISTINCT encode(hash, 'hex') FROM lost_file WHERE hash IN " HASHES("$1");
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return query_hashes(db, sql, DB_ARGS(db_array(&array)), out);
}

struct error *lost_files_found(struct db *db, struct hashes hashes, struct hashes *out)
{
	/* clang-format off */
	static const char sql[] =
		"DELETE FROM lost_file"
		" WHERE ctid IN (SELECT ctid FROM lost_file WHERE hash IN " HASHES("$1") " FOR UPDATE SKIP LOCKED)"
		" RETURNING encode(hash, 'hex')";
	/* clang-format on */
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return query_hashes(db, sql, DB_ARGS(db_array(&array)), out);
}
