/* step_update.h: one machine's analysis. */
#pragma once

#include "base/error.h"

struct db;

/*
 * Takes the orders that are due, revises the steps around them, and queues the alerts. Call it in a transaction that
 * keeps other analyses of the machine out.
 */
MUST_USE struct error *steps_update(struct db *db, int64_t machine_id);
