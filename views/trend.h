/* trend.h: a machine's recent runs as one index. */
#pragma once

#include "base/json.h"

struct db;

/*
 * {"metric", "points": [{"run", "order", "index"}]}, oldest first and starting at 1. From one run to the next, the
 * index moves by the geometric mean of the tests that both measured, so a test that comes, goes or fails moves nothing.
 * The metric is the suite's first that has values, or else the profiles' totals, or null. ERR_NOT_FOUND without runs.
 */
MUST_USE struct error *trend_of_machine(struct db *db, int64_t machine_id, int64_t last, json_t **out);
