#include "db/locks.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/process/interrupt.h"

enum { LOCK_SCHEMA = 0x706c6400, LOCK_DELETION, LOCK_MACHINE };

struct error *lock_when_free(struct db *db, const char *try_lock, struct db_args args)
{
	for (unsigned attempt = 1;; attempt++) {
		int64_t locked;
		TRY(db_query_i64(db, try_lock, args, &locked));
		if (locked)
			return NULL;
		TRY(interrupt_check());
		log_progress("waiting for a backup, or for the runs that are being stored");
		clock_sleep(clock_backoff(attempt, 0.002, 0.05));
	}
}

struct error *lock_schema(struct db *db)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock($1, 0)", DB_ARGS(db_i32(LOCK_SCHEMA)), NULL);
}

struct error *lock_for_writing(struct db *db)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock_shared($1, 0)", DB_ARGS(db_i32(LOCK_DELETION)), NULL);
}

struct error *lock_for_deleting(struct db *db)
{
	return lock_when_free(db, "SELECT pg_try_advisory_xact_lock($1, 0)", DB_ARGS(db_i32(LOCK_DELETION)));
}

struct error *lock_machine(struct db *db, const char *name)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock($1, hashtext($2))",
		       DB_ARGS(db_i32(LOCK_MACHINE), db_text(name)), NULL);
}
