/* value.h: the one number that stands for a test's samples of a metric in a run. */
#pragma once

#include <math.h>

#include "base/util.h"

/*
 * The best sample, since interference only makes a sample worse. NaN and the infinities are ignored. NaN if no sample
 * is left.
 */
static inline double value_of_samples(const double *samples, size_t count, bool bigger_is_better)
{
	double best = NAN;
	for (size_t i = 0; i < count; i++)
		if (isfinite(samples[i]) && (isnan(best) || (bigger_is_better ? samples[i] > best : samples[i] < best)))
			best = samples[i];
	return best;
}
