/* comparable_totals.h: what a test's profile totals need before they are compared over runs. */
#pragma once

#include "db/analysis/metric_matrix.h"

/*
 * Narrows the totals to the code that all of the test's runs cover, so that a switch between cpu-clock and cpu-clock:u
 * is no change. Where no code is common to all, the later runs decide, and the totals that do not cover it are dropped.
 *
 * For a test that reports no hash, it also marks the totals that come from the same program as the last one.
 */
void totals_make_comparable(const struct metric_matrix *matrix, const struct matrix_test *test);
