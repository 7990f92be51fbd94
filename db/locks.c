#include "db/locks.h"

#include "db/db.h"

enum { LOCK_SCHEMA = 0x706c6400, LOCK_LEDGER, LOCK_MACHINE };

static struct error *lock(struct db *db, int32_t number)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock($1, 0)", DB_ARGS(db_i32(number)), NULL);
}

struct error *lock_schema(struct db *db)
{
	return lock(db, LOCK_SCHEMA);
}

struct error *lock_for_writing(struct db *db)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock_shared($1, 0)", DB_ARGS(db_i32(LOCK_LEDGER)), NULL);
}

struct error *lock_for_deleting(struct db *db)
{
	return lock(db, LOCK_LEDGER);
}

struct error *lock_machine(struct db *db, const char *name)
{
	return db_exec(db, "SELECT pg_advisory_xact_lock($1, hashtext($2))",
		       DB_ARGS(db_i32(LOCK_MACHINE), db_text(name)), NULL);
}
