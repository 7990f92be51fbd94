/*
 * run_dates.h: the dates of runs whose bots have no clock, or a wrong one. A date before 2005, or more than a day after
 * the run's arrival, is implausible: boards without a clock start in 1970 or 2000, and time zones explain up to a day.
 */
#pragma once

#include "model/run.h"

struct db;

#define REDATE_JOB "redate"

/* The upper bound alone, for a commit's time: a commit may be of any age. */
bool date_is_ahead(double date, double now);

/*
 * Replaces missing or implausible dates by the run's other date or by `arrival` (0 for now). An implausible one is kept
 * among the run's fields. Returns a warning in the run's arena if the start was implausible, and else NULL.
 */
const char *run_correct_dates(struct run *run, double arrival);

/*
 * The same for stored runs, whose orders then move to the right positions in the history. Call it outside any
 * transaction.
 */
MUST_USE struct error *runs_redate(struct db *db);
