#include "compare/history/drift.h"

#include <math.h>

#include "compare/stats.h"

/* A drift must add up to so much, and to so many deviations, over at least so many runs. */
#define LEAST_DRIFT 0.05
#define DRIFT_DEVIATIONS 5
enum { LEAST_DRIFT_RUNS = 20 };
/* Each of its parts must have at least this share of it. Otherwise it is a step that was too small to be found. */
enum { PARTS = 3 };
#define LEAST_PART 0.18

static void remove_steps(const struct segments *segments, struct series *series)
{
	*series = segments->kept;
	for (size_t number = 1; number < segments->count; number++) {
		struct cut cut = segments_cut(segments, number);
		/* The cut's own levels are several runs apart, so its size includes some of the slope. */
		double size = series_level(&segments->kept, cut.at, MIN(cut.at + 2, cut.to)) -
			      series_level(&segments->kept, cut.at - MIN(cut.at - cut.from, 2), cut.at);
		for (size_t at = cut.at; at < series->count; at++)
			series->y[at] -= size;
	}
}

/* The median of the few runs around `at`. */
static double level_near(const struct series *series, size_t at)
{
	return series_level(series, at - MIN(at, 2), MIN(at + 3, series->count));
}

/* Level up to the run `from`, a straight line up to the run `to`, and level after it. */
struct ramp {
	size_t from, to;
	double size;
};

/* By least squares. Its height at a run is (run - from) / (to - from), kept between 0 and 1. */
static struct ramp best_ramp(const struct series *series)
{
	double sums[SERIES_LIMIT + 1] = { 0 }, moments[SERIES_LIMIT + 1] = { 0 }, count = (double)series->count,
				   most = 0;
	for (size_t at = 0; at < series->count; at++) {
		sums[at + 1] = sums[at] + series->y[at] - series->y[0];
		moments[at + 1] = moments[at] + (double)at * (series->y[at] - series->y[0]);
	}
	struct ramp best = { 0 };
	for (size_t from = 0; from < series->count; from++) {
		for (size_t to = from + 1; to < series->count; to++) {
			double length = (double)(to - from), top = (double)(series->count - to);
			double x = (length - 1) / 2 + top, xx = (length - 1) * (2 * length - 1) / (6 * length) + top;
			double xy = (moments[to] - moments[from] - (double)from * (sums[to] - sums[from])) / length +
				    sums[series->count] - sums[to];
			xx -= x * x / count;
			xy -= x * sums[series->count] / count;
			if (xy * xy / xx > most) {
				most = xy * xy / xx;
				best = (struct ramp){ .from = from, .to = to, .size = xy / xx };
			}
		}
	}
	return best;
}

static bool is_gradual(const struct series *series, struct ramp ramp)
{
	for (size_t part = 0, length = ramp.to - ramp.from; part < PARTS; part++) {
		double rise = level_near(series, ramp.from + (part + 1) * length / PARTS) -
			      level_near(series, ramp.from + part * length / PARTS);
		if (rise / ramp.size < LEAST_PART)
			return false;
	}
	return true;
}

static double machine_near(const struct series *series, size_t at)
{
	double values[2 * LEVEL_RUNS];
	size_t from = at - MIN(at, LEVEL_RUNS), to = MIN(at + LEVEL_RUNS, series->count);
	for (size_t i = from; i < to; i++)
		values[i - from] = series->machine[i];
	return median(values, to - from);
}

bool drift_find(const struct segments *segments, struct step *out)
{
	if (segments->kept.count <= LEAST_DRIFT_RUNS)
		return false;
	struct series series;
	remove_steps(segments, &series);
	double least =
		fmax(fmax(LEAST_DRIFT, series_least_change(&series, 0)), DRIFT_DEVIATIONS * series.noise.deviation);
	if (fabs(level_near(&series, series.count - 1) - level_near(&series, 0)) < least / 2)
		return false;
	struct ramp ramp = best_ramp(&series);
	/* A test that stays as it is while the others drift has not drifted. */
	double machine = machine_near(&series, ramp.to) - machine_near(&series, ramp.from);
	if (ramp.to - ramp.from < LEAST_DRIFT_RUNS || fabs(ramp.size) < least || machine / ramp.size < -0.5 ||
	    !is_gradual(&series, ramp))
		return false;

	double before =
		series_value(&segments->kept, ramp.from - MIN(ramp.from, 2), ramp.from + 1, series.machine[ramp.from]);
	bool is_growing = (ramp.size > 0) != series.traits.bigger_is_better;
	*out = (struct step){
		.kind = KIND_DRIFT,
		.previous = series.column[ramp.from],
		.at = series.column[ramp.from + 1],
		.last = series.column[ramp.to],
		.before = before,
		.after = before * exp(is_growing == (before > 0) ? fabs(ramp.size) : -fabs(ramp.size)),
		.size = ramp.size,
		.verdict = verdict_of(ramp.size),
		.confirmed = true,
	};
	return true;
}
