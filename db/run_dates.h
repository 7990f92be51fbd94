/*
 * run_dates.h: the dates of runs whose bots have no clock, or a wrong one. A date before 2005, or more than a day after
 * the run's arrival, is not believed: boards without a clock start in 1970 or 2000, and time zones explain up to a day.
 */
#pragma once

#include "model/run.h"

struct db;

#define REDATE_JOB "redate"

/*
 * Gives the run both its dates, going by `arrival` (or 0 for now) where it has none or they are not believed. The
 * result is NULL or, for the latter, a warning in the run's arena; the run's fields then keep what was reported.
 */
const char *run_correct_dates(struct run *run, double arrival);

/* The same for stored runs, which then move to their right places. Call it outside any transaction. */
MUST_USE struct error *runs_redate(struct db *db);
