/* patches.h: storing patch runs, and finding what each is compared with. */
#pragma once

#include "model/run.h"

struct db;

/* The two calls below are for db/runs/run_writer.c, with the machine locked. `machine_id` is the series of patches. */

/*
 * Unless the run is to be appended to a push of the same code, the label's runs become the replaced push, and the
 * one before that is deleted. A late shard of the replaced push gets that one's order. Gives the run's position.
 */
MUST_USE struct error *patch_make_room(struct db *db, int64_t suite_id, int64_t machine_id, struct run *run,
				       bool appends, int64_t *position);
MUST_USE struct error *patch_save(struct db *db, int64_t run_id, const struct run *run);
