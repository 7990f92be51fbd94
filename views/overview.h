/* overview.h: each machine's latest run, now or on one day, for the pages. The caller owns each *out. */
#pragma once

#include "views/short_order.h"

/*
 * The series that have runs, each with its last run at the latest order: rows of id, suite, machine, fields, runs, run,
 * order, tests, profiles, failed_profiles, last_heard, quiet and branch. The counts are of that whole order. A branch
 * is left out once its machine has gone on without it for 30 days. `quiet` means that it is silent: for a day and a
 * half, or 2.5 times its usual interval if that is longer, unless a machine that was split from it has gone on.
 */
MUST_USE struct error *overview_machines(struct db *db, struct order_rows **out);

struct daily_report {
	struct rows *days; /* One row of day, earlier_day and later_day. */
	/*
	 * Rows of suite, machine, runs, run, order, before, branch, last_day, silent_days and machine_id. `run` is the
	 * day's at the latest order, and `before` the last from before that day, or else the day's first. A machine
	 * that ran only before that day is listed too, however long ago, with no runs.
	 */
	struct order_rows *machines;
};

/* `day` is YYYY-MM-DD in UTC, or NULL for the latest with a run. ERR_INPUT for another spelling. `suite` may be NULL.
 */
MUST_USE struct error *overview_day(struct db *db, const char *suite, const char *day, struct daily_report **out);
void daily_report_free(struct daily_report *report);
DEFINE_DROP(daily_report, daily_report_free)

/* Returns a new reference. */
json_t *daily_report_json(const struct daily_report *report);
