/* run_metrics.h: every metric of every test, compared between two runs. */
#pragma once

#include "compare/runs.h"

/* A comparison takes the noise from so many runs of the machine. */
enum { HISTORY_RUNS = 17 };

/* The result is by test, and within a test by row. The caller frees it. */
struct metric_change *run_metrics_compare(const struct compared_runs *runs);
