/* machine_rename.h: renaming and merging as LNT has them. Each takes along all the series of machine_series(). */
#pragma once

#include "base/error.h"

struct db;

/* ERR_CONFLICT if the suite has a machine of that name. */
MUST_USE struct error *machine_rename(struct db *db, int64_t id, const char *name);
/* The same in a transaction that has lock_for_writing() and lock_machine(). If the name is taken, it does nothing. */
MUST_USE struct error *machine_rename_if_free(struct db *db, int64_t id, const char *name);
/* Moves the runs and the history to another machine of the suite, and deletes the first. */
MUST_USE struct error *machine_merge(struct db *db, int64_t id, int64_t into);
