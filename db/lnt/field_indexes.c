#include "db/lnt/field_indexes.h"

#include "db/locks.h"

struct error *lnt_fields_load(struct db *db, const struct suite *suite, struct lnt_fields *out)
{
	static const char sql[] = "SELECT position"
				  " FROM metric"
				  " WHERE suite_id = $1 AND position < $2"
				  " ORDER BY lnt_index NULLS LAST, position";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite->id), db_i64((int64_t)suite->metrics.count)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(out, &suite->metrics.items[rows_i64(rows, row, 0)]);
	return NULL;
}

struct error *lnt_fields_save(struct db *db, const struct suite *suite, struct strings names)
{
	static const char sql[] = "UPDATE metric"
				  " SET lnt_index = array_position($2, name) - 1"
				  " WHERE suite_id = $1";
	SCOPED(transaction) transaction = NULL;
	AUTO_DB_ARRAY array = db_array_of_texts(names);
	TRY(db_begin(db, &transaction));
	TRY(lock_metrics(db));
	TRY(db_exec(db, sql, DB_ARGS(db_i64(suite->id), db_array(&array)), NULL));
	return db_commit(TAKE(transaction));
}
