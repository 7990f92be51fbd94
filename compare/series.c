#include "compare/series.h"

#include <math.h>

#include "compare/stats.h"
#include "model/value.h"

#define LEAST_DEVIATION 0.0005
/* The noise that is assumed between runs until there are enough runs to measure it. */
#define USUAL_DEVIATION 0.01
/* Neighbouring changes share a run, so each adds less than one degree of freedom. */
#define CHANGE_FREEDOM (2.0 / 3)
enum { ENOUGH_CHANGES = 6 };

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
		squares += square((samples[i] - mean) / size);
	point.median_offset = (float)fabs(middle / size - best / size);
	point.deviation = (float)fmin(sqrt(squares / (double)(kept - 1)), 1e6);
	return point;
}

void point_merge(struct point *point, struct point more, struct metric_traits traits)
{
	if (!point->samples || (point->failed && !more.failed)) {
		*point = more;
	} else if (!more.failed) {
		double size = fmax(fabs(point->best), fabs(more.best));
		float distance = size > 0 ? (float)fabs(point->best / size - more.best / size) : 0;
		point->best = value_of_samples((double[]){ point->best, more.best }, 2, traits.bigger_is_better,
					       traits.use_median);
		point->median_offset = fmaxf(fmaxf(point->median_offset, more.median_offset), distance / 2);
		point->deviation = fmaxf(fmaxf(point->deviation, more.deviation), distance / (float)M_SQRT2);
		point->samples += more.samples;
	}
}

void series_init(struct series *series, const struct point *points, size_t count, struct metric_traits traits)
{
	series->traits = traits;
	series->count = 0;
	double largest = 0;
	bool positive = true;
	for (size_t i = count > SERIES_LIMIT ? count - SERIES_LIMIT : 0; i < count; i++) {
		if (!points[i].samples || points[i].failed)
			continue;
		series->points[series->count++] = &points[i];
		largest = MAX(largest, fabs(points[i].best));
		positive &= points[i].best > 0;
	}
	for (size_t i = 0; i < series->count; i++) {
		double value = series->points[i]->best;
		double scaled = positive ? log(value) : largest > 0 ? value / largest : 0;
		series->y[i] = traits.bigger_is_better ? -scaled : scaled;
	}
}

struct squares {
	double sum, count;
};

/* The noise of a run's value, from the spread of its samples. Takes the median over runs, to ignore disturbed ones. */
static struct noise noise_within_runs(const struct series *series)
{
	double implied[SERIES_LIMIT];
	size_t count = 0;
	for (size_t i = 0; i < series->count; i++)
		if (series->points[i]->samples > 1)
			implied[count++] = series->points[i]->median_offset * 1.25 / sqrt(series->points[i]->samples);
	return (struct noise){ count ? median(implied, count) : 0, (double)count / 2 };
}

static struct squares squares_within_runs(const struct series *series)
{
	struct squares squares = { 0 };
	for (size_t i = 0; i < series->count; i++) {
		const struct point *point = series->points[i];
		squares.sum += square(point->deviation) * (point->samples - 1) / 2;
		squares.count += point->samples - 1;
	}
	return squares;
}

/* Leaves out the few largest changes if they are outliers, such as steps. If many changes are large, most are kept. */
static struct squares squares_between_runs(const struct series *series, size_t runs, double least_deviation)
{
	double changes[SERIES_LIMIT];
	size_t count = runs ? runs - 1 : 0;
	for (size_t i = 0; i < count; i++)
		changes[i] = square(series->y[i + 1] - series->y[i]) / 2;
	sort_numbers(changes, count);

	size_t outliers = MIN(count, count < 5 ? 1 : 2 + count / 16), kept = count - outliers;
	double sum = 0;
	for (size_t i = 0; i < kept; i++)
		sum += changes[i];
	double limit = 16 * fmax(kept ? sum / (double)kept : 0, square(least_deviation));
	for (; kept < count && changes[kept] <= limit; kept++)
		sum += changes[kept];
	return (struct squares){ sum, (double)kept };
}

/* Prefers the variance around the mean, which is more precise, unless steps or drift have inflated it. */
static struct noise noise_between_runs(const struct series *series, size_t runs, struct squares between)
{
	double mean = 0, variance = 0;
	for (size_t i = 0; i < runs; i++)
		mean += series->y[i] / (double)runs;
	for (size_t i = 0; i < runs; i++)
		variance += square(series->y[i] - mean) / (double)(runs - 1);
	if (variance <= 1.1 * between.sum / between.count)
		return (struct noise){ sqrt(variance), (double)(runs - 1) };
	return (struct noise){ sqrt(between.sum / between.count), between.count * CHANGE_FREEDOM };
}

struct noise series_noise(const struct series *series, size_t runs)
{
	if (series->traits.exact)
		return (struct noise){ LEAST_DEVIATION, 1000 };
	struct noise within = noise_within_runs(series);
	double least = fmax(within.deviation, runs > ENOUGH_CHANGES ? LEAST_DEVIATION : USUAL_DEVIATION);
	struct squares between = squares_between_runs(series, runs, least);
	if (between.count >= ENOUGH_CHANGES) {
		struct noise noise = noise_between_runs(series, runs, between);
		return (struct noise){ fmax(noise.deviation, least), noise.freedom + within.freedom };
	}

	struct squares samples = squares_within_runs(series);
	if (samples.count == 0 && between.count < 2)
		return (struct noise){ 0 };
	double assumed = ENOUGH_CHANGES - between.count;
	double variance = (between.sum + assumed * square(USUAL_DEVIATION)) / ENOUGH_CHANGES;
	return (struct noise){ sqrt(fmax(variance, samples.count ? samples.sum / samples.count : 0)),
			       between.count * CHANGE_FREEDOM + assumed + samples.count };
}

static bool all_multiples(const struct series *series, double ticks_per_unit)
{
	for (size_t i = 0; i < series->count; i++) {
		double ticks = series->points[i]->best * ticks_per_unit;
		if (fabs(ticks - rint(ticks)) > 1e-6)
			return false;
	}
	return true;
}

double series_least_change(const struct series *series, size_t at)
{
	/* A coarse timer's rounding alone can move a value by one tick. Ticks of 0.01 down to 0.000001 are detected. */
	double size = fabs(series->points[at]->best);
	for (size_t i = 0; size == 0 && i < series->count; i++)
		size = fabs(series->points[i]->best);
	for (int ticks = 100; size > 0 && ticks <= 1000000 && 1.5 / ticks / size > SMALLEST_CHANGE; ticks *= 10)
		if (all_multiples(series, ticks))
			return log1p(1.5 / ticks / size);
	return SMALLEST_CHANGE;
}

bool series_same_binary(const struct series *series, size_t a, size_t b)
{
	uint32_t binary = series->points[a]->binary;
	return series->traits.follows_binary && binary && binary == series->points[b]->binary;
}

double series_same_binary_limit(const struct series *series, size_t a, size_t b)
{
	/* A single sample may be disturbed as well as shifted by the machine's drift, so allow twice as much. */
	bool single_sample = series->points[a]->samples == 1 || series->points[b]->samples == 1;
	return single_sample ? 2 * MACHINE_DRIFT : MACHINE_DRIFT;
}
