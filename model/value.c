#include "model/value.h"

#include "base/vector.h"

static double best_sample(const double *samples, size_t count, bool bigger_is_better)
{
	double best = NAN;
	for (size_t i = 0; i < count; i++)
		if (isfinite(samples[i]) && (isnan(best) || (bigger_is_better ? samples[i] > best : samples[i] < best)))
			best = samples[i];
	return best;
}

static int compare_samples(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double median_sample(const double *samples, size_t count)
{
	AUTO_VECTOR VECTOR(double) finite = { 0 };
	vector_reserve(&finite, count);
	for (size_t i = 0; i < count; i++)
		if (isfinite(samples[i]))
			vector_push(&finite, samples[i]);
	if (!finite.count)
		return NAN;
	vector_sort(&finite, compare_samples);
	double lower = finite.items[(finite.count - 1) / 2], upper = finite.items[finite.count / 2];
	/* Their sum could overflow. */
	return lower == upper ? lower : lower / 2 + upper / 2;
}

double value_of_samples(const double *samples, size_t count, bool bigger_is_better, bool use_median)
{
	return use_median ? median_sample(samples, count) : best_sample(samples, count, bigger_is_better);
}
