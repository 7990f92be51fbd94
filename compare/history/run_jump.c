#include "compare/history/run_jump.h"

#include <math.h>

#include "compare/history/segments.h"
#include "compare/stats.h"

/* The two runs themselves must differ by this share of the limit. On a slope, the level lags behind both. */
#define DIRECT_SHARE 0.9
/* The machine's everyday spikes raise the limit to at most so many deviations. */
#define MOST_EVERYDAY_DEVIATIONS 12
/* A machine that has spikes at all has them up to this size and length, whether or not it has had one lately. */
#define COMMON_SPIKE 0.063
#define COMMON_SPIKE_RUNS 2
/* A test's own repeated spikes are its noise, and raise the limit to so many times their height. */
#define OWN_SPIKE_MARGIN 1.5

/* How far one ordinary run may be from an exactly known level. */
static double usual_unit(const struct series *series, const struct spike_record *record)
{
	return fmax(series_limit(series, RUN_Z),
		    fmin(record->everyday * spike_unit(series), MOST_EVERYDAY_DEVIATIONS * series->noise.deviation));
}

struct level {
	double y, variance; /* The variance is in units of the noise's. */
};

static struct level level_of(const struct series *series, size_t from, size_t to)
{
	from = MAX(from, to - MIN(to, LEVEL_RUNS));
	return (struct level){ .y = series_level(series, from, to),
			       .variance = series_variance_of_mean(series, from, to) };
}

/* The index of the first run that is of the same branch as this column. */
static size_t first_of_own(const struct series *series, size_t column)
{
	return column < series->base.own_from ? 0 : series_index(series, series->base.own_from);
}

/*
 * The level of the segment that ends with `before`, or that run's own value if it is the first at a new level. One
 * better run after a long level is no such thing, so that coming back from it is no regression.
 */
static struct level level_at(struct segments *segments, size_t before, double unit)
{
	const struct series *all = segments->all;
	segments_find(segments, before + 1);
	size_t start = MAX(segments->starts[segments->count - 1], first_of_own(&segments->kept, all->column[before]));
	if (start >= segments->kept.count)
		return level_of(all, before, before + 1);
	struct level level = level_of(&segments->kept, start, segments->kept.count);
	double size = all->y[before] - level.y;
	bool is_new =
		fabs(size) > unit * sqrt(square(all->spread[before]) + level.variance) &&
		(series_binary_change(all, before - 1, before) == BINARY_NEW || series_suite_changed(all, before) ||
		 ((size > 0 || all->base.is_of_patch || segments->kept.count - start <= LEVEL_RUNS) &&
		  !spikes_explain(segments->record, segments->own, jump_of(all, before, 1, size))));
	return is_new ? level_of(all, before, before + 1) : level;
}

/* A run that is worse even at its best was so in each of its repeats. One that is at its median, in half of them. */
static uint8_t repeats_that_agree(const struct series *series, size_t at, double size)
{
	unsigned repeats = series->points && size > 0 ? series->points[series->column[at]].repeats : 0;
	return (uint8_t)(series->traits.use_median ? repeats / 2 : repeats);
}

static enum finding classify(const struct segments *segments, size_t before, size_t after, struct run_jump jump)
{
	const struct series *series = segments->all;
	double size = fabs(jump.size);
	if (fmin(size, fabs(series->y[after] - series->y[before])) < series_least_change(series, before))
		return size == 0 || size <= jump.limit ? FINDING_WITHIN_NOISE : FINDING_TOO_SMALL;
	if (isnan(jump.limit) && size <= MACHINE_DRIFT)
		return FINDING_TOO_FEW_SAMPLES;
	if (size <= jump.limit)
		return FINDING_WITHIN_NOISE;
	if (series_hides_change(series, before, after, size))
		return FINDING_SAME_BINARY;
	struct jump seen = jump_of(series, after, 1, jump.size);
	seen.repeats = repeats_that_agree(series, after, jump.size);
	bool may_be_spike = series_binary_change(series, before, after) != BINARY_NEW &&
			    ((segments->record->is_spiky && size < COMMON_SPIKE && seen.repeats < COMMON_SPIKE_RUNS) ||
			     spikes_explain(segments->record, segments->own, seen));
	return may_be_spike ? FINDING_UNCONFIRMED : FINDING_CHANGED;
}

/* Whether the last three runs were clearly better. Their stay was taken for a spike, but may have been a revert. */
static bool ends_better_stay(const struct series *series, size_t before, double direct, struct run_jump jump)
{
	return before > 1 && direct > 2 * fmax(jump.limit, series_least_change(series, before)) &&
	       fabs(jump.size) < direct / 2 &&
	       fmax(series->y[before - 1], series->y[before - 2]) - series->y[before] < direct / 2;
}

struct run_jump run_jump_judge(const struct series *series, const struct spike_record *record, size_t before,
			       size_t after)
{
	bool is_expected = series_binary_change(series, before, after) == BINARY_NEW;
	double unit = is_expected ? series_limit(series, NEW_BINARY_Z) : usual_unit(series, record),
	       variance = square(series->spread[after]);
	double direct = series->y[after] - series->y[before];
	struct run_jump jump = { .size = direct };
	struct spikes own;
	own.count = 0;
	struct segments segments;
	segments.all = series;
	segments.record = record;
	segments.own = &own;
	segments.known = NULL;
	/* Most runs are close to the earlier one, and need no search for its level. */
	size_t first = MAX(before + 1 - MIN(before + 1, LEVEL_RUNS), first_of_own(series, series->column[before]));
	jump.limit = unit * sqrt(variance + series_variance_of_mean(series, first, before + 1));
	if (fabs(direct) > DIRECT_SHARE * jump.limit) {
		spikes_find(series, &own);
		struct level level = before ? level_at(&segments, before, unit) : level_of(series, 0, 1);
		/* The two runs themselves must show at least half of it. */
		double size = series->y[after] - level.y;
		jump.size = size * direct <= 0 ? 0 : fabs(size) > 2 * fabs(direct) ? direct : size;
		jump.limit = fmax(unit * sqrt(variance + level.variance),
				  is_expected ? 0
					      : OWN_SPIKE_MARGIN * spike_unit(series) *
							spikes_usual_height(&own, series->column[after], jump.size));
	}
	if (series->noise.freedom == 0)
		jump.limit = NAN;
	jump.finding = classify(&segments, before, after, jump);
	if (jump.finding == FINDING_WITHIN_NOISE && ends_better_stay(series, before, direct, jump)) {
		jump.size = direct;
		jump.finding = FINDING_UNCONFIRMED;
	}
	return jump;
}

double run_jump_usual_limit(const struct series *series, const struct spike_record *record, const struct spikes *own)
{
	if (series->noise.freedom == 0)
		return NAN;
	return fmax(usual_unit(series, record) * sqrt(1 + 1 / (double)MIN(series->count - 1, LEVEL_RUNS)),
		    OWN_SPIKE_MARGIN * spike_unit(series) * spikes_usual_height(own, SIZE_MAX, 1));
}
