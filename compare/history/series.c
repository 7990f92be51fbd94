#include "compare/history/series.h"

#include <float.h>
#include <math.h>

#include "compare/stats.h"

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
					   ? series_point(series, i).best * exp(sign * (machine - series->machine[i]))
					   : exp(sign * series->y[i]);
	return median(values, to - from);
}

/* A value under half a tick is no multiple of it, unless it is zero. */
static bool all_multiples(const struct series *series, double ticks_per_unit)
{
	for (size_t i = 0; i < series->count; i++) {
		double ticks = series_point(series, i).best * ticks_per_unit;
		if (fabs(ticks - rint(ticks)) > 1e-6 * fmin(fabs(ticks), 1))
			return false;
	}
	return true;
}

static bool has_zero(const struct series *series)
{
	for (size_t i = 0; i < series->count; i++)
		if (series_point(series, i).best <= 0)
			return true;
	return false;
}

double series_least_change(const struct series *series, size_t at)
{
	double threshold = series->traits.threshold > 0 ? log1p(series->traits.threshold) : SMALLEST_CHANGE;
	double size = fabs(series_point(series, at).best);
	/* With a zero, the scale itself makes one less than the smallest change. */
	if (series->traits.is_truncated)
		return has_zero(series) ? threshold : fmax(threshold, log1p(1.1 / fmax(size - 1, 1)));
	/* A coarse timer's rounding alone can move a value by one tick. Ticks of 0.01 down to 0.000001 are detected. */
	for (size_t i = 0; size == 0 && i < series->count; i++)
		size = fabs(series_point(series, i).best);
	for (int ticks = 100; size > 0 && ticks <= 1000000 && log1p(1.5 / ticks / size) > threshold; ticks *= 10)
		if (all_multiples(series, ticks))
			return log1p(1.5 / ticks / size);
	return threshold;
}

bool series_same_binary(const struct series *series, size_t a, size_t b)
{
	uint32_t binary = series_point(series, a).binary;
	return series->traits.follows_binary && binary && binary == series_point(series, b).binary;
}

enum binary_change series_binary_change(const struct series *series, size_t a, size_t b)
{
	if (!series->traits.follows_binary || !series_point(series, a).binary || !series_point(series, b).binary)
		return BINARY_UNKNOWN;
	if (series_same_binary(series, a, b))
		return BINARY_SAME;
	size_t rebuilds = 0;
	for (size_t at = 1; at < series->count; at++)
		rebuilds += series_point(series, at).binary != series_point(series, at - 1).binary;
	return 3 * rebuilds <= series->count ? BINARY_NEW : BINARY_UNKNOWN;
}

double series_same_binary_limit(const struct series *series, size_t a, size_t b)
{
	/* A single sample may be disturbed as well as shifted by the machine's drift, so allow twice as much. */
	bool single_sample = series_point(series, a).samples == 1 || series_point(series, b).samples == 1;
	return single_sample ? 2 * MACHINE_DRIFT : MACHINE_DRIFT;
}

bool series_hides_change(const struct series *series, size_t a, size_t b, double size)
{
	return series_binary_change(series, a, b) == BINARY_SAME && size <= series_same_binary_limit(series, a, b);
}
