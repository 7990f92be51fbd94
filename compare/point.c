#include "compare/point.h"

#include <math.h>

#include "compare/stats.h"
#include "model/value.h"

/* So many are of short calls, one of which takes a thousand times as long if it is preempted. It counts as twice. */
enum { MANY_SAMPLES = 100 };

struct point point_of_samples(double *samples, size_t count, struct metric_traits traits)
{
	size_t kept = 0;
	double sum = 0, squares = 0;
	for (size_t i = 0; i < count; i++)
		if (isfinite(samples[i]))
			sum += samples[kept++] = samples[i];
	double best = kept ? value_of_samples(samples, kept, traits.bigger_is_better, false) : 0;
	struct point point = { .best = best, .samples = (uint32_t)kept };
	if (kept < 2)
		return point;

	if (traits.use_median)
		point.best = value_of_samples(samples, kept, traits.bigger_is_better, true);
	double middle = median(samples, kept), size = fmax(fabs(middle), fabs(best));
	if (size == 0)
		return point;
	/* The sum can overflow. The median then replaces the mean. */
	double mean = isfinite(sum) ? sum / (double)kept : middle;
	for (size_t i = 0; i < kept; i++)
		squares += kept < MANY_SAMPLES ? square((samples[i] - mean) / size)
					       : fmin(square((samples[i] - middle) / size), 1);
	point.median_offset = (float)fabs(middle / size - best / size);
	point.deviation = (float)fmin(sqrt(squares / (double)(kept - 1)), 1e6);
	return point;
}
