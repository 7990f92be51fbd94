/* twin_steps.h: two histories that have been joined may each have had an entry for the same change. */
#pragma once

#include "base/error.h"

struct db;

/*
 * Makes one entry of each such pair, with the triage of both and all that alerts were told. Two whose triage differs
 * both stay. Give the id of the joined test or of the joined series, and 0 for the other. It needs lock_for_moving().
 */
MUST_USE struct error *twin_steps_merge(struct db *db, int64_t test_id, int64_t machine_id);
