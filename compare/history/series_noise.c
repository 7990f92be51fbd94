/* series_noise.c: the part of series.h that measures how noisy a series is. */
#include <math.h>

#include "compare/history/series.h"
#include "compare/stats.h"

#define LEAST_DEVIATION 0.0005
/* The noise that is assumed between runs until there are enough runs to measure it. */
#define USUAL_DEVIATION 0.01
/* Neighbouring changes share a run, so each adds less than one degree of freedom. */
#define CHANGE_FREEDOM (2.0 / 3)
/* A change of more than so many deviations is a step or a spike, and does not count as noise. */
#define OUTSIZED_DEVIATIONS 3.3
/* Up to so many runs, a test is taken to be at least as noisy as the machine's median one. */
#define BORROWED_RUNS 6.0
enum { ENOUGH_CHANGES = 6, SAMPLES_OFF = 3 };
/* Smaller whole numbers may be the ticks of a coarse timer. */
enum { LEAST_COUNT = 100 };

struct squares {
	double sum, count;
};

/* The noise of a run's value, from the spread of its samples. Takes the median over runs, to ignore disturbed ones. */
static struct noise noise_within_runs(const struct series *series)
{
	double implied[2 * LEVEL_RUNS];
	size_t count = 0;
	for (size_t i = series->count; i-- > 0 && count < COUNT_OF(implied);)
		if (series_point(series, i).samples > 1)
			implied[count++] =
				series_point(series, i).median_offset * 1.25 / sqrt(series_point(series, i).samples);
	return (struct noise){ count ? median(implied, count) : 0, (double)count / 2 };
}

static struct squares squares_within_runs(const struct series *series)
{
	struct squares squares = { 0 };
	for (size_t i = 0; i < series->count; i++) {
		struct point point = series_point(series, i);
		double freedom = point.samples ? point.samples - 1 : 0;
		squares.sum += square(point.deviation) * freedom / 2;
		squares.count += freedom;
	}
	return squares;
}

/* Starts from the median, and twice takes the mean of the changes that are not outsized. */
static struct squares squares_between_runs(const struct series *series, size_t judged, double least_deviation)
{
	double changes[SERIES_LIMIT];
	size_t count = 0;
	for (size_t i = 1; i < series->count; i++)
		if (i != judged)
			changes[count++] = square(series->y[i] - series->y[i - 1]) /
					   (square(series->spread[i]) + square(series->spread[i - 1]));
	double variance = count > 1 ? nth_smallest(changes, count, (count - 1) / 2) / CHI_SQUARE_MEDIAN : 0;
	struct squares kept = { 0 };
	for (int round = 0; round < 2; round++) {
		/* Few changes give a rough estimate, so then the limit is wider. */
		double limit = square(OUTSIZED_DEVIATIONS) * (1 + 8 / (double)MAX(count, 8)) *
			       fmax(variance, square(least_deviation));
		kept = (struct squares){ 0 };
		for (size_t i = 0; i < count; i++) {
			kept.sum += changes[i] <= limit ? changes[i] : 0;
			kept.count += changes[i] <= limit;
		}
		variance = kept.count ? kept.sum / kept.count : 0;
	}
	return kept;
}

/* Whether at least half of the runs repeat the last one's value to the digit. Two runs alone cannot tell. */
static bool is_exact(const struct series *series)
{
	if (!series->points || series->count < 3)
		return series->traits.exact;
	size_t repeats = 0;
	for (size_t i = 1; i < series->count; i++)
		repeats += series_point(series, i).best == series_point(series, i - 1).best &&
			   !series_point(series, i).deviation;
	return 2 * repeats >= series->count - 1;
}

static void measure_noise(struct series *series, size_t judged)
{
	if (is_exact(series)) {
		double value = series->count ? series_point(series, 0).best : 0;
		bool is_count = series->traits.is_size || (value >= LEAST_COUNT && value == rint(value));
		series->noise = (struct noise){ LEAST_DEVIATION, 1000, .is_count = is_count };
		return;
	}
	struct noise within = noise_within_runs(series);
	/* A few runs may agree by chance, so the spread within them and the other tests' noise are floors, which sink
	 * as runs are added. */
	double least = fmax(within.deviation * fmin(1, ENOUGH_CHANGES / (double)series->count),
			    series->count > ENOUGH_CHANGES + 1 ? LEAST_DEVIATION : USUAL_DEVIATION);
	least = fmax(least, series->usual_deviation * fmin(1, sqrt(BORROWED_RUNS / (double)series->count)));
	struct squares between = squares_between_runs(series, judged, least);
	if (between.count >= ENOUGH_CHANGES) {
		series->noise = (struct noise){ fmax(sqrt(between.sum / between.count), least),
						between.count * CHANGE_FREEDOM + within.freedom };
		return;
	}

	struct squares samples = squares_within_runs(series);
	double assumed = ENOUGH_CHANGES - between.count;
	double variance = (between.sum + assumed * square(USUAL_DEVIATION)) / ENOUGH_CHANGES;
	series->noise = (struct noise){ sqrt(fmax(variance, samples.count ? samples.sum / samples.count : 0)),
					between.count * CHANGE_FREEDOM + assumed + samples.count };
	if (samples.count == 0 && between.count < 2)
		series->noise.freedom = 0;
}

/* Whether most runs are multiples of one long period with the run before, as where a clock is sampled at one rate. */
static bool counts_samples(const struct series *series)
{
	size_t count = 0;
	for (size_t i = 1; series->traits.sample && series->points && i < series->count; i++) {
		double divisor = series_point(series, i - 1).best, rest = series_point(series, i).best;
		while (rest >= series->traits.sample) {
			double next = fmod(divisor, rest);
			divisor = rest;
			rest = next;
		}
		count += rest == 0;
	}
	return count && 2 * count >= series->count - 1;
}

/* Few samples add up to the same total by chance. Their count is as unsure as Poisson's, and many are off by a few. */
void series_measure_noise(struct series *series, size_t judged)
{
	measure_noise(series, judged);
	if (!counts_samples(series))
		return;
	double samples = fmax(series_point(series, 0).best / series->traits.sample, 1);
	series->noise.deviation = fmax(series->noise.deviation, fmin(1 / sqrt(samples), SAMPLES_OFF / samples));
	series->noise.is_count = false;
}
