/* failures.h: the stretches of runs in which a test keeps failing. */
#pragma once

#include "compare/history/steps.h"

enum outcome_in_run { RUN_LACKS_TEST, RUN_PASSES_TEST, RUN_FAILS_TEST };

/*
 * Each has NaN for its levels, and SIZE_MAX for `previous` if the test never passed before it. Failing from the first
 * column on is none, since no run began it.
 */
void failures_find(const enum outcome_in_run *outcomes, size_t columns, struct steps *steps);
/* The first column from `from` on at which the test passes, or SIZE_MAX. */
size_t failures_end(const enum outcome_in_run *outcomes, size_t columns, size_t from);
