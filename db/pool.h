/* pool.h: a few connections that many threads take turns with. They are opened on demand. */
#pragma once

#include "db/db.h"

struct db_pool;

/* Long uses never get more than half of the connections, so that brief ones are not stuck behind them. */
enum db_use { DB_USE_BRIEF, DB_USE_LONG };

/* The settings must outlive the pool. */
struct db_pool *db_pool_new(const struct db_settings *settings, size_t size);
/* After every connection has been returned. */
void db_pool_free(struct db_pool *pool);
DEFINE_DROP(db_pool, db_pool_free)

/* Waits for its turn. */
MUST_USE struct error *db_pool_take(struct db_pool *pool, enum db_use use, struct db **out);
/* Outside any transaction, and with the use that it was taken for. Does nothing for NULL. */
void db_pool_return(struct db_pool *pool, enum db_use use, struct db *db);
