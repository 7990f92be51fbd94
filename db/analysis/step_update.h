/* step_update.h: one machine's analysis. */
#pragma once

#include "base/error.h"

struct db;

/*
 * Updates the steps near the machine's orders in analysis_due, deletes those rows, and queues the alerts. Call it in a
 * transaction that holds the machine's analysis lock.
 */
MUST_USE struct error *steps_update(struct db *db, int64_t machine_id);
