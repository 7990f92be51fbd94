/*
 * locks.h: the advisory locks behind storing and deleting. Each lasts until the transaction ends. Taking them in the
 * order of this file is what rules out deadlock. Rows of `run` are locked after lock_runs() and before the span.
 */
#pragma once

#include "db/pg/db.h"

MUST_USE struct error *lock_schema(struct db *db);
/* One batch of commits is taught at a time. Its holder takes no other lock. */
MUST_USE struct error *lock_commits(struct db *db);

/* Keeps machines from being renamed or merged. Any number may hold it. */
MUST_USE struct error *lock_for_writing(struct db *db);
/*
 * For renaming and merging: waits for a moment without writers, and from then on keeps them away. It does not wait in
 * the lock's queue, where every later writer would have to wait behind it.
 */
MUST_USE struct error *lock_for_moving(struct db *db);

/* One deletion at a time, and one cleanup. Each must see what the others have removed. No ingest takes these. */
MUST_USE struct error *lock_deletion(struct db *db);
MUST_USE struct error *lock_cleanup(struct db *db);

/* Locks the machine's steps. No ingest takes this either. */
MUST_USE struct error *lock_steps(struct db *db, int64_t machine_id);
MUST_USE struct error *try_lock_steps(struct db *db, int64_t machine_id, bool *locked);

/* Locks all machines of that name, and their runs. */
MUST_USE struct error *lock_machine(struct db *db, const char *name);
/* For adding or changing metrics of any suite. A run takes it only if it brings a new one. */
MUST_USE struct error *lock_metrics(struct db *db);
/* For deleting, replacing or repairing these runs. Storing another run of their machine does not need it. */
MUST_USE struct error *lock_runs(struct db *db, const int64_t *ids, size_t count);
/* Locks the span's tests and symbols. */
MUST_USE struct error *lock_span(struct db *db, int64_t span);
