/* overview.h: each machine's latest run, now or on one day, for the pages. Rows may have a "short_order" too. */
#pragma once

#include "base/json.h"

struct db;

/*
 * The machines that have runs, each with its run at the latest order:
 * [{"id", "suite", "machine", "fields", "runs", "run", "order", "tests", "profiles", "failed_profiles", "last_heard",
 *   "quiet"}]. A machine is quiet after a day and a half, or 2.5 times its usual interval if that is longer.
 */
MUST_USE struct error *overview_machines(struct db *db, json_t **out);

/*
 * `day` is YYYY-MM-DD in UTC, or NULL for the latest with a run. ERR_INPUT for another spelling.
 * {"day", "earlier_day", "later_day", "machines": [{"suite", "machine", "runs", "run", "order", "before"}]}
 * `run` is the day's at the latest order, and `before` the last from before that day, or else the day's first. Machines
 * that ran in the week before are listed too, with no runs.
 */
MUST_USE struct error *overview_day(struct db *db, const char *day, json_t **out);
