#include "db/id_pool.h"

#include "db/pg/db.h"

enum { IDS_AT_ONCE = 128 };

struct error *id_pool_next(struct db *db, struct id_pool *pool, int64_t *id)
{
	static const char sql[] = "SELECT nextval($1::regclass) FROM generate_series(1, $2) ORDER BY 1 DESC";
	if (!pool->spare.count) {
		SCOPED(rows) rows = NULL;
		TRY(db_query(db, sql, DB_ARGS(db_text(pool->sequence), db_i32(IDS_AT_ONCE)), &rows));
		for (size_t i = 0; i < rows_count(rows); i++)
			vector_push(&pool->spare, rows_i64(rows, i, 0));
	}
	assert(pool->spare.count && pool->spare.items);
	*id = pool->spare.items[--pool->spare.count];
	return NULL;
}

void id_pool_clear(struct id_pool *pool)
{
	vector_clear(&pool->spare);
}
