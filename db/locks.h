/*
 * locks.h: the advisory locks behind storing and deleting. Each lasts until the transaction ends. Taking them in the
 * order of this file is what rules out deadlock.
 */
#pragma once

#include "base/error.h"

struct db;

MUST_USE struct error *lock_schema(struct db *db);
/* Keeps deletions away, so that a name or code that was found stays. Any number may hold it. */
MUST_USE struct error *lock_for_writing(struct db *db);
/* Waits for all writers, and keeps new ones away. */
MUST_USE struct error *lock_for_deleting(struct db *db);
/* All machines of that name, and their runs. */
MUST_USE struct error *lock_machine(struct db *db, const char *name);
