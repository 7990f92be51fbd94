/* order.h: where an order belongs in a machine's history. */
#pragma once

#include "base/error.h"

struct db;

/*
 * The run.position for a run of the machine at that order, with later orders moved up if need be. A git hash is placed
 * by `time`. Runs at a negative position are left aside. Call it with the machine locked.
 */
MUST_USE struct error *order_place(struct db *db, int64_t machine_id, const char *order, double time,
				   int64_t *position);
