/* common_coverage.h: keeps a switch between events such as cpu-clock and cpu-clock:u from looking like a change. */
#pragma once

#include "db/analysis/metric_matrix.h"

/*
 * Narrows the test's profile totals to the code that all of its runs cover. Where no code is common to all, the later
 * runs decide, and the totals that do not cover their code are dropped.
 */
void totals_keep_common_coverage(const struct metric_matrix *matrix, const struct matrix_test *test);
