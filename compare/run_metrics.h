/* run_metrics.h: every metric of every test, compared between two runs. */
#pragma once

#include "compare/runs.h"

/*
 * A comparison learns about the machine from up to HISTORY_RUNS runs. A large suite shows as much in fewer, so it gets
 * as many as have HISTORY_RESULTS results in all, but at least LEAST_HISTORY_RUNS.
 */
enum { HISTORY_RUNS = 64, LEAST_HISTORY_RUNS = 20, HISTORY_RESULTS = 48000 };

/*
 * The result is by test, and within a test by row. Only `only_test`, if set, is filled in. The caller frees it. For
 * each row, `moved_together` is set to whether the tests did so by more than the machine explains.
 */
struct metric_change *run_metrics_compare(const struct compared_runs *runs, bool *moved_together);
