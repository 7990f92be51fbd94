#include "db/locks.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/process/interrupt.h"

enum lock_kind {
	LOCK_SCHEMA = 0x706c6400,
	LOCK_MOVING,
	LOCK_MACHINE,
	LOCK_DELETION,
	LOCK_CLEANUP,
	LOCK_STEPS,
	LOCK_SPAN,
	LOCK_RUN,
	LOCK_COMMITS,
	LOCK_METRICS
};

static struct error *lock(struct db *db, enum lock_kind kind, int64_t id)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock($1, $2)", DB_ARGS(db_i32(kind), db_i32((int32_t)id)), NULL);
}

static struct error *try_lock(struct db *db, enum lock_kind kind, int64_t id, bool *locked)
{
	int64_t answer;
	TRY(db_query_i64(db, "SELECT pg_try_advisory_xact_lock($1, $2)", DB_ARGS(db_i32(kind), db_i32((int32_t)id)),
			 &answer));
	*locked = answer;
	return NULL;
}

struct error *lock_schema(struct db *db)
{
	return lock(db, LOCK_SCHEMA, 0);
}

struct error *lock_commits(struct db *db)
{
	return lock(db, LOCK_COMMITS, 0);
}

struct error *lock_for_writing(struct db *db)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock_shared($1, 0)", DB_ARGS(db_i32(LOCK_MOVING)), NULL);
}

struct error *lock_for_moving(struct db *db)
{
	for (unsigned attempt = 1;; attempt++) {
		bool locked;
		TRY(try_lock(db, LOCK_MOVING, 0, &locked));
		if (locked)
			return NULL;
		TRY(interrupt_check());
		log_progress("waiting for the runs that are being stored");
		clock_sleep(clock_backoff(attempt, 0.002, 0.05));
	}
}

struct error *lock_deletion(struct db *db)
{
	return lock(db, LOCK_DELETION, 0);
}

struct error *lock_cleanup(struct db *db)
{
	return lock(db, LOCK_CLEANUP, 0);
}

struct error *lock_steps(struct db *db, int64_t machine_id)
{
	return lock(db, LOCK_STEPS, machine_id);
}

struct error *try_lock_steps(struct db *db, int64_t machine_id, bool *locked)
{
	return try_lock(db, LOCK_STEPS, machine_id, locked);
}

struct error *lock_machine(struct db *db, const char *name)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock($1, hashtext($2))",
		       DB_ARGS(db_i32(LOCK_MACHINE), db_text(name)), NULL);
}

struct error *lock_metrics(struct db *db)
{
	return lock(db, LOCK_METRICS, 0);
}

struct error *lock_runs(struct db *db, const int64_t *ids, size_t count)
{
	/* Runs share 1,024 locks, since PostgreSQL has room for only a few thousand. */
	static const char sql[] =
		"SELECT pg_advisory_xact_lock($1, number)"
		" FROM (SELECT DISTINCT (id % 1024)::integer FROM unnest($2) id ORDER BY 1) sorted(number)";
	AUTO_DB_ARRAY array = db_array_of_ids(ids, count);
	return db_exec(db, sql, DB_ARGS(db_i32(LOCK_RUN), db_array(&array)), NULL);
}

struct error *lock_span(struct db *db, int64_t span)
{
	return lock(db, LOCK_SPAN, span);
}
