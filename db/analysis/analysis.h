/* analysis.h: keeps the table of steps in line with the stored runs, in the background. */
#pragma once

#include "base/error.h"

struct db;

#define ANALYSIS_JOB "analyse"

/*
 * Notes that what the machine has at this order was stored, replaced, resolved again or deleted, and queues an
 * `analyse` job. Call it in the transaction that makes the change: after writing a run's results and profiles, and
 * before deleting one.
 */
MUST_USE struct error *analysis_queue(struct db *db, int64_t machine_id, int64_t order_id);

/*
 * For a worker: does the analysis that is due, each machine in a transaction of its own. Call it outside any
 * transaction. If one machine's analysis fails, that is logged and recorded (db/analysis/faults.h), and is not returned
 * as an error. Skips a machine whose analysis failed lately, or that another process is analysing.
 */
MUST_USE struct error *analysis_catch_up(struct db *db);
/* The same for a command that is about to show the steps: it skips no machine. */
MUST_USE struct error *analysis_catch_up_now(struct db *db);
/* For a reader, which leaves the work to the workers. Each of the names may be NULL for any. */
MUST_USE struct error *analysis_is_due(struct db *db, const char *suite, const char *machine, const char *branch,
				       bool *out);
