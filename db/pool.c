#include "db/pool.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#include "base/vector.h"

struct db_pool {
	const struct db_settings *settings;
	sem_t turns, long_turns;
	pthread_mutex_t lock;
	VECTOR(struct db *) idle; /* The last one is the warmest. */
};

struct db_pool *db_pool_new(const struct db_settings *settings, size_t size)
{
	struct db_pool *pool = NEW(struct db_pool);
	pool->settings = settings;
	sem_init(&pool->turns, 0, (unsigned)size);
	sem_init(&pool->long_turns, 0, (unsigned)(size + 1) / 2);
	pthread_mutex_init(&pool->lock, NULL);
	return pool;
}

void db_pool_free(struct db_pool *pool)
{
	if (!pool)
		return;
	vector_for_each(db, &pool->idle)
		db_close(*db);
	vector_clear(&pool->idle);
	sem_destroy(&pool->turns);
	sem_destroy(&pool->long_turns);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

static void wait_for_turn(sem_t *turns)
{
	while (sem_wait(turns) != 0 && errno == EINTR)
		continue;
}

static void end_turn(struct db_pool *pool, enum db_use use)
{
	sem_post(&pool->turns);
	if (use == DB_USE_LONG)
		sem_post(&pool->long_turns);
}

struct error *db_pool_take(struct db_pool *pool, enum db_use use, struct db **out)
{
	if (use == DB_USE_LONG)
		wait_for_turn(&pool->long_turns);
	wait_for_turn(&pool->turns);
	pthread_mutex_lock(&pool->lock);
	struct db *db = pool->idle.count ? pool->idle.items[--pool->idle.count] : NULL;
	pthread_mutex_unlock(&pool->lock);

	struct error *err = db ? NULL : db_connect(pool->settings, &db);
	if (err)
		end_turn(pool, use);
	else
		*out = db;
	return err;
}

void db_pool_return(struct db_pool *pool, enum db_use use, struct db *db)
{
	if (!db)
		return;
	pthread_mutex_lock(&pool->lock);
	vector_push(&pool->idle, db);
	pthread_mutex_unlock(&pool->lock);
	end_turn(pool, use);
}
