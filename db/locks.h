/*
 * locks.h: the advisory locks behind storing and deleting. Each lasts until the transaction ends. Taking them in the
 * order of this file is what rules out deadlock.
 */
#pragma once

#include "db/pg/db.h"

/*
 * For upkeep: repeats a query that tries an exclusive lock, until it succeeds. Waiting in the lock's own queue would
 * make every later writer wait too, for as long as the present holder takes.
 */
MUST_USE struct error *lock_when_free(struct db *db, const char *try_lock, struct db_args args);

MUST_USE struct error *lock_schema(struct db *db);
/* Keeps deletions away, so that a name or code that was found stays. Any number may hold it. */
MUST_USE struct error *lock_for_writing(struct db *db);
/* Waits for a moment without writers, and from then on keeps them away. */
MUST_USE struct error *lock_for_deleting(struct db *db);
/* All machines of that name, and their runs. */
MUST_USE struct error *lock_machine(struct db *db, const char *name);
