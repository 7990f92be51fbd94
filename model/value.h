/* value.h: the one number that stands for a test's samples of a metric in a run. */
#pragma once

#include <math.h>

#include "base/util.h"

/*
 * The best sample, since interference only makes a sample worse, or the median where the suite has chosen that. NaN and
 * the infinities are ignored. NaN if no sample is left.
 */
double value_of_samples(const double *samples, size_t count, bool bigger_is_better, bool use_median);

/* "best" or "median", as `suite set` and JSON spell the choice. */
static inline const char *statistic_name(bool use_median)
{
	return use_median ? "median" : "best";
}
