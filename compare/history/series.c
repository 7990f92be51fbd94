#include "compare/history/series.h"

#include <float.h>
#include <math.h>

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

/* A thousandth of the usual size of the values that are not zero. */
static double small_value(const struct series *series)
{
	double sizes[SERIES_LIMIT];
	size_t count = 0;
	for (size_t i = 0; i < series->count; i++)
		if (series->y[i] != 0)
			sizes[count++] = fabs(series->y[i]);
	return count ? fmax(median(sizes, count) / 1000, DBL_MIN) : 1;
}

void series_init(struct series *series, const struct point *points, size_t columns, struct metric_traits traits)
{
	assert(columns <= SERIES_LIMIT);
	series->traits = traits;
	series->points = points;
	series->noise = (struct noise){ 0 };
	series->usual_deviation = 0;
	series->base = (struct series_base){ 0 };
	series->count = 0;
	bool positive = true;
	for (size_t column = 0; column < columns; column++) {
		if (!point_is_usable(points[column]))
			continue;
		series_add(series, column, points[column].best);
		positive &= points[column].best > 0;
	}
	/* With a zero or a negative value, the scale is linear near zero and still logarithmic for the usual values. */
	double small = positive ? 0 : fmax(small_value(series), traits.is_truncated ? 1.1 / SMALLEST_CHANGE : 0);
	for (size_t i = 0; i < series->count; i++) {
		double value = series->y[i];
		double y = positive ? log(value) : copysign(log(fabs(value) / 2 + small / 2) - log(small / 2), value);
		series->y[i] = traits.bigger_is_better ? -y : y;
	}
}

void series_add(struct series *series, size_t column, double y)
{
	size_t at = series->count++;
	series->column[at] = (uint8_t)column;
	series->y[at] = y;
	series->machine[at] = 0;
	series->spread[at] = 1;
}

void series_remove(struct series *series, size_t from, size_t count)
{
	series->count -= count;
	for (size_t at = from; at < series->count; at++) {
		series->column[at] = series->column[at + count];
		series->y[at] = series->y[at + count];
		series->machine[at] = series->machine[at + count];
		series->spread[at] = series->spread[at + count];
	}
}

size_t series_index(const struct series *series, size_t column)
{
	size_t at = series->count;
	while (at > 0 && series->column[at - 1] >= column)
		at--;
	return at;
}

bool series_suite_changed(const struct series *series, size_t at)
{
	if (!series->noise.is_count || at == 0 || series->machine[at] == series->machine[at - 1])
		return false;
	size_t changes = 0;
	for (size_t i = 1; i < series->count; i++)
		changes += series->machine[i] != series->machine[i - 1];
	return 2 * changes < series->count;
}

static struct point point_at(const struct series *series, size_t at)
{
	return series->points ? series->points[series->column[at]] : (struct point){ 0 };
}

struct squares {
	double sum, count;
};

/* The noise of a run's value, from the spread of its samples. Takes the median over runs, to ignore disturbed ones. */
static struct noise noise_within_runs(const struct series *series)
{
	double implied[2 * LEVEL_RUNS];
	size_t count = 0;
	for (size_t i = series->count; i-- > 0 && count < COUNT_OF(implied);)
		if (point_at(series, i).samples > 1)
			implied[count++] = point_at(series, i).median_offset * 1.25 / sqrt(point_at(series, i).samples);
	return (struct noise){ count ? median(implied, count) : 0, (double)count / 2 };
}

static struct squares squares_within_runs(const struct series *series)
{
	struct squares squares = { 0 };
	for (size_t i = 0; i < series->count; i++) {
		struct point point = point_at(series, i);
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
		repeats += point_at(series, i).best == point_at(series, i - 1).best && !point_at(series, i).deviation;
	return 2 * repeats >= series->count - 1;
}

static void measure_noise(struct series *series, size_t judged)
{
	if (is_exact(series)) {
		double value = series->count ? point_at(series, 0).best : 0;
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
		double divisor = point_at(series, i - 1).best, rest = point_at(series, i).best;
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
	double samples = fmax(point_at(series, 0).best / series->traits.sample, 1);
	series->noise.deviation = fmax(series->noise.deviation, fmin(1 / sqrt(samples), SAMPLES_OFF / samples));
	series->noise.is_count = false;
}

double series_limit(const struct series *series, double z)
{
	return series->noise.freedom > 0 ? student_from_normal(z, series->noise.freedom) * series->noise.deviation
					 : MACHINE_DRIFT / M_SQRT2;
}

double series_variance_of_mean(const struct series *series, size_t from, size_t to)
{
	double weight = 0;
	for (size_t at = from; at < to; at++)
		weight += 1 / square(series->spread[at]);
	return 1 / weight;
}

void series_running_level(const struct series *series, double *level)
{
	enum { WIDTH = 2 * LONGEST_SPIKE + 1 };
	double sorted[WIDTH];
	size_t width = MIN(series->count, WIDTH);
	memcpy(sorted, series->y, width * sizeof *sorted);
	sort_numbers(sorted, width);
	for (size_t at = 0; at < series->count; at++) {
		if (at > LONGEST_SPIKE && at + LONGEST_SPIKE < series->count) {
			double leaving = series->y[at - LONGEST_SPIKE - 1], entering = series->y[at + LONGEST_SPIKE];
			size_t slot = 0;
			while (slot + 1 < WIDTH && sorted[slot] != leaving)
				slot++;
			for (; slot > 0 && sorted[slot - 1] > entering; slot--)
				sorted[slot] = sorted[slot - 1];
			for (; slot + 1 < WIDTH && sorted[slot + 1] < entering; slot++)
				sorted[slot] = sorted[slot + 1];
			sorted[slot] = entering;
		}
		level[at] = sorted[(width - 1) / 2];
	}
}

double series_level(const struct series *series, size_t from, size_t to)
{
	assert(from < to && to - from <= LEVEL_RUNS);
	double values[LEVEL_RUNS];
	memcpy(values, series->y + from, (to - from) * sizeof *values);
	return median(values, to - from);
}

double series_value(const struct series *series, size_t from, size_t to, double machine)
{
	assert(from < to && to - from <= LEVEL_RUNS);
	double values[LEVEL_RUNS], sign = series->traits.bigger_is_better ? -1 : 1;
	for (size_t i = from; i < to; i++)
		values[i - from] = series->points
					   ? point_at(series, i).best * exp(sign * (machine - series->machine[i]))
					   : exp(sign * series->y[i]);
	return median(values, to - from);
}

/* A value under half a tick is no multiple of it, unless it is zero. */
static bool all_multiples(const struct series *series, double ticks_per_unit)
{
	for (size_t i = 0; i < series->count; i++) {
		double ticks = point_at(series, i).best * ticks_per_unit;
		if (fabs(ticks - rint(ticks)) > 1e-6 * fmin(fabs(ticks), 1))
			return false;
	}
	return true;
}

static bool has_zero(const struct series *series)
{
	for (size_t i = 0; i < series->count; i++)
		if (point_at(series, i).best <= 0)
			return true;
	return false;
}

double series_least_change(const struct series *series, size_t at)
{
	double threshold = series->traits.threshold > 0 ? log1p(series->traits.threshold) : SMALLEST_CHANGE;
	double size = fabs(point_at(series, at).best);
	/* With a zero, the scale itself makes one less than the smallest change. */
	if (series->traits.is_truncated)
		return has_zero(series) ? threshold : fmax(threshold, log1p(1.1 / fmax(size - 1, 1)));
	/* A coarse timer's rounding alone can move a value by one tick. Ticks of 0.01 down to 0.000001 are detected. */
	for (size_t i = 0; size == 0 && i < series->count; i++)
		size = fabs(point_at(series, i).best);
	for (int ticks = 100; size > 0 && ticks <= 1000000 && log1p(1.5 / ticks / size) > threshold; ticks *= 10)
		if (all_multiples(series, ticks))
			return log1p(1.5 / ticks / size);
	return threshold;
}

bool series_same_binary(const struct series *series, size_t a, size_t b)
{
	uint32_t binary = point_at(series, a).binary;
	return series->traits.follows_binary && binary && binary == point_at(series, b).binary;
}

enum binary_change series_binary_change(const struct series *series, size_t a, size_t b)
{
	if (!series->traits.follows_binary || !point_at(series, a).binary || !point_at(series, b).binary)
		return BINARY_UNKNOWN;
	if (series_same_binary(series, a, b))
		return BINARY_SAME;
	size_t rebuilds = 0;
	for (size_t at = 1; at < series->count; at++)
		rebuilds += point_at(series, at).binary != point_at(series, at - 1).binary;
	return 3 * rebuilds <= series->count ? BINARY_NEW : BINARY_UNKNOWN;
}

double series_same_binary_limit(const struct series *series, size_t a, size_t b)
{
	/* A single sample may be disturbed as well as shifted by the machine's drift, so allow twice as much. */
	bool single_sample = point_at(series, a).samples == 1 || point_at(series, b).samples == 1;
	return single_sample ? 2 * MACHINE_DRIFT : MACHINE_DRIFT;
}

bool series_hides_change(const struct series *series, size_t a, size_t b, double size)
{
	return series_binary_change(series, a, b) == BINARY_SAME && size <= series_same_binary_limit(series, a, b);
}
