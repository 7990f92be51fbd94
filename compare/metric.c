#include "compare/metric.h"

#include <math.h>

#include "compare/stats.h"

/* A two-sided significance level of 1 in 2,000. */
#define CRITICAL_Z 3.48
/* With so many other runs, the noise counts as estimated from history. */
enum { LEAST_HISTORY = 4 };

/* The series ends with the two compared runs. `noise` is the largest difference that noise explains, or NaN. */
static enum finding classify_change(const struct series *series, double noise)
{
	size_t after = series->count - 1, before = after - 1;
	double size = fabs(series->y[after] - series->y[before]);
	if (size < series_least_change(series, before))
		return size == 0 || size <= noise ? FINDING_WITHIN_NOISE : FINDING_TOO_SMALL;
	if (isnan(noise) && size <= MACHINE_DRIFT)
		return FINDING_TOO_FEW_SAMPLES;
	if (size <= noise)
		return FINDING_WITHIN_NOISE;
	if (series_same_binary(series, before, after) && size <= series_same_binary_limit(series, before, after))
		return FINDING_SAME_BINARY;
	return FINDING_CHANGED;
}

struct metric_change metric_compare(struct point before, struct point after, const struct point *history, size_t count,
				    struct metric_traits traits)
{
	struct metric_change change = {
		.before = before.samples ? before.best : NAN,
		.after = after.samples ? after.best : NAN,
		.ratio = NAN,
		.adjusted = NAN,
		.noise = NAN,
		.usual_noise = NAN,
		.spike_rate = NAN,
		.finding = FINDING_ONE_SIDED,
	};
	if (!before.samples || !after.samples)
		return change;
	if (before.best > 0 && after.best > 0)
		change.ratio = after.best / before.best;
	change.finding = FINDING_FAILED;
	if (before.failed || after.failed)
		return change;

	struct point points[SERIES_LIMIT];
	size_t used = MIN(count, SERIES_LIMIT - 2);
	if (used)
		memcpy(points, history + count - used, used * sizeof *points);
	points[used] = before;
	points[used + 1] = after;
	struct series series;
	series_init(&series, points, used + 2, traits);

	size_t runs = series.count - 2;
	struct noise noise = series_noise(&series, runs);
	double limit = NAN;
	/* Student's prediction interval for the difference between two runs. */
	if (noise.freedom > 0)
		limit = student_from_normal(CRITICAL_Z, noise.freedom) * M_SQRT2 * noise.deviation;
	change.noise = expm1(limit);
	change.usual_noise = change.noise;
	change.adjusted = change.ratio;
	change.from_history = runs >= LEAST_HISTORY;
	change.finding = classify_change(&series, limit);
	if (change.finding == FINDING_CHANGED)
		change.verdict = verdict_of(series.y[runs + 1] - series.y[runs]);
	return change;
}
