/*
 * lease.h: a thread that keeps a claimed job's lease alive. A process's leases share one connection, which is open only
 * while some job has run long enough to need a renewal.
 */
#pragma once

#include "db/pg/db.h"

struct lease;

/* The settings must outlive the lease. */
MUST_USE struct error *lease_start(const struct db_settings *settings, int64_t job, int64_t attempt,
				   struct lease **out);
void lease_end(struct lease *lease);
