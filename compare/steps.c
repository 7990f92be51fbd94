/*
 * Change-point detection in three stages: single-run spikes are removed, optimal partitioning cuts the rest into
 * segments of constant level, and cuts that fail one of the checks in is_step() are removed again.
 */
#include "compare/steps.h"

#include <assert.h>
#include <math.h>

#include "compare/stats.h"

/* The two-sided significance level for one position in one series: about one false step in 2,000 tests a month. */
#define FALSE_STEP_RATE 2e-5
#define SPIKE_DEVIATIONS 4
#define LEAST_SAME_BINARY_CHANGE 0.03
/* A level is the median of at most so many points next to the cut. */
enum { LEVEL_POINTS = 8 };
/* With an unchanged binary, each level must last so many runs. */
enum { SAME_BINARY_POINTS = 3 };

/* What the hashes say at a position. A new hash means something only in a series that rarely has one. */
enum binary_change { BINARY_UNKNOWN, BINARY_SAME, BINARY_NEW, BINARY_CHANGES };

struct search {
	struct series all;		   /* With the spikes. */
	struct series kept;		   /* Without them. */
	double deviation;		   /* The standard deviation of one run's value. */
	double critical_t[BINARY_CHANGES]; /* The t-statistic that a step needs. */
	bool rarely_rebuilt;
	size_t cuts[SERIES_LIMIT + 1], cut_count; /* The segments' starts, then the end. */
};

static bool is_flat(const struct series *series)
{
	double low = INFINITY, high = -INFINITY;
	for (size_t i = 0; i < series->count; i++) {
		low = MIN(low, series->y[i]);
		high = MAX(high, series->y[i]);
	}
	return high - low < SMALLEST_CHANGE;
}

/* A point far above or below both of its neighbours, which are close to each other. */
static bool is_spike(const struct search *search, size_t at)
{
	const double *y = search->all.y;
	if (at == 0 || at + 1 == search->all.count)
		return false;
	double up = y[at] - y[at - 1], down = y[at] - y[at + 1], height = fmin(fabs(up), fabs(down));
	return up * down > 0 && height > SPIKE_DEVIATIONS * search->deviation && fabs(up - down) < height / 2;
}

static void drop_point(struct series *series, size_t at)
{
	series->count--;
	memmove(&series->y[at], &series->y[at + 1], (series->count - at) * sizeof *series->y);
	memmove(&series->points[at], &series->points[at + 1], (series->count - at) * sizeof(const struct point *));
}

static void drop_spikes(struct search *search)
{
	search->kept = search->all;
	/* The point after a spike is skipped, since between two spikes it would look like one itself. */
	for (size_t at = 1, dropped = 0; at < search->all.count; at++)
		if (is_spike(search, at))
			drop_point(&search->kept, at++ - dropped++);
}

static bool is_rebuilt(const struct series *series, size_t at)
{
	return series->traits.follows_binary && series->points[at]->binary && series->points[at - 1]->binary &&
	       !series_same_binary(series, at - 1, at);
}

static enum binary_change binary_change_at(const struct search *search, size_t at)
{
	if (series_same_binary(&search->kept, at - 1, at))
		return BINARY_SAME;
	return search->rarely_rebuilt && is_rebuilt(&search->kept, at) ? BINARY_NEW : BINARY_UNKNOWN;
}

static void set_thresholds(struct search *search)
{
	const struct series *all = &search->all;
	struct noise noise = series_noise(all, all->count);
	size_t rebuilds = 0;
	for (size_t at = 1; at < all->count; at++)
		rebuilds += is_rebuilt(all, at);
	search->rarely_rebuilt = rebuilds && 3 * rebuilds <= all->count;

	/*
	 * `rate` is the chance of a false step that is allowed at each point. A series of fewer than 30 points has
	 * fewer points to test, so each is allowed more. A real step is likelier where the binary changed, so those
	 * points get `at_rebuild`: the allowance of the whole series divided by their number, and at most 1 in 1,000.
	 */
	double rate = FALSE_STEP_RATE * fmax(1, 30 / (double)all->count);
	double at_rebuild = fmin(rate * (double)all->count / (double)MAX(rebuilds, 1), 1e-3);
	double freedom = noise.freedom > 0 ? noise.freedom : 1000;
	double usual = student_from_normal(normal_quantile(rate / 2), freedom);
	search->critical_t[BINARY_UNKNOWN] = usual;
	search->critical_t[BINARY_SAME] = 1.5 * usual;
	search->critical_t[BINARY_NEW] =
		rebuilds ? student_from_normal(normal_quantile(at_rebuild / 2), freedom) : usual;
	/* Without an estimate of the noise, it is set so that a difference of MACHINE_DRIFT is just significant. */
	search->deviation = noise.freedom > 0 ? noise.deviation : MACHINE_DRIFT / M_SQRT2 / usual;
}

/*
 * Optimal partitioning, by dynamic programming: minimises the sum of squared standardised residuals, plus a penalty of
 * critical_t^2 for each cut. prefix_cost[i] is the least cost of the points before i with a cut at i, and start[i] is
 * where their last segment starts.
 */
static void partition(struct search *search)
{
	const struct series *kept = &search->kept;
	double sums[SERIES_LIMIT + 1] = { 0 }, prefix_cost[SERIES_LIMIT + 1] = { 0 };
	size_t start[SERIES_LIMIT + 1] = { 0 };
	for (size_t end = 1; end <= kept->count; end++) {
		sums[end] = sums[end - 1] + (kept->y[end - 1] - kept->y[0]) / search->deviation;
		/* The sum of all squares is the same for every partition, so it is left out. */
		double least = INFINITY;
		for (size_t from = 0; from < end; from++) {
			double cost = prefix_cost[from] - square(sums[end] - sums[from]) / (double)(end - from);
			if (cost < least) {
				least = cost;
				start[end] = from;
			}
		}
		if (end < kept->count)
			prefix_cost[end] = least + square(search->critical_t[binary_change_at(search, end)]);
	}
	search->cut_count = 1;
	for (size_t end = kept->count; end > 0; end = start[end])
		search->cut_count++;
	for (size_t end = kept->count, i = search->cut_count; i > 0; end = start[end])
		search->cuts[--i] = end;
}

/* A cut at `at` between the segments [from, at) and [at, to). */
struct cut {
	size_t from, at, to;
	double before, after; /* The levels close to the cut, on the series' scale. */
	enum binary_change binary_change;
};

/* The median of the points [from, to): on the series' scale if `scaled`, or else in the metric's unit. */
static double level_of(const struct series *series, size_t from, size_t to, bool scaled)
{
	assert(from < to && to - from <= LEVEL_POINTS);
	double values[LEVEL_POINTS];
	for (size_t i = from; i < to; i++)
		values[i - from] = scaled ? series->y[i] : series->points[i]->best;
	return median(values, to - from);
}

static double level_before(const struct search *search, const struct cut *cut, bool scaled)
{
	return level_of(&search->kept, cut->at - MIN(cut->at - cut->from, LEVEL_POINTS), cut->at, scaled);
}

static double level_after(const struct search *search, const struct cut *cut, bool scaled)
{
	return level_of(&search->kept, cut->at, MIN(cut->to, cut->at + LEVEL_POINTS), scaled);
}

static struct cut cut_at_index(const struct search *search, size_t number)
{
	struct cut cut = { .from = search->cuts[number - 1],
			   .at = search->cuts[number],
			   .to = search->cuts[number + 1] };
	cut.before = level_before(search, &cut, true);
	cut.after = level_after(search, &cut, true);
	cut.binary_change = binary_change_at(search, cut.at);
	return cut;
}

static size_t shorter_side(const struct cut *cut)
{
	return MIN(cut->at - cut->from, cut->to - cut->at);
}

/* Real noise has heavier tails than the normal distribution, so a segment of one or two runs needs a larger change. */
static bool short_segment_is_significant(const struct search *search, const struct cut *cut)
{
	if (shorter_side(cut) > 2 || cut->binary_change == BINARY_NEW || search->kept.traits.exact)
		return true;
	double rise = cut->after - cut->before;
	if (fabs(rise) < 2 * SMALLEST_CHANGE)
		return false;
	if (shorter_side(cut) > 1 || search->kept.count < 4)
		return true;
	if (fabs(rise) < 1.25 * search->critical_t[cut->binary_change] * search->deviation)
		return false;
	/* A segment that is a single worse sample is taken as an outlier, unless it is the latest run. */
	size_t worse = rise > 0 ? cut->at : cut->at - 1;
	bool alone = rise > 0 ? cut->to - cut->at == 1 : cut->at - cut->from == 1;
	return !alone || search->kept.points[worse]->samples > 1 || worse + 1 == search->kept.count;
}

/* With an unchanged binary, a step must be either larger than the machine's drift, or moderate and lasting. */
static bool passes_same_binary_limit(const struct search *search, const struct cut *cut)
{
	double size = fabs(cut->after - cut->before);
	if (cut->binary_change != BINARY_SAME || size > series_same_binary_limit(&search->kept, cut->at - 1, cut->at))
		return true;
	return shorter_side(cut) >= SAME_BINARY_POINTS && size >= LEAST_SAME_BINARY_CHANGE;
}

/*
 * Whether the series keeps switching between the cut's two levels. Three switches are allowed, since a commit may be
 * applied, reverted and applied again, and five if both segments are long.
 */
static bool is_bimodal(const struct search *search, const struct cut *cut)
{
	if (cut->binary_change == BINARY_NEW || search->kept.traits.exact)
		return false;
	double near = fabs(cut->after - cut->before) / 4;
	size_t switches = 0;
	int last_mode = 0;
	for (size_t i = 0; i < search->all.count; i++) {
		double y = search->all.y[i];
		int mode = fabs(y - cut->before) < near ? -1 : fabs(y - cut->after) < near;
		switches += mode * last_mode < 0;
		last_mode = mode;
	}
	return switches > (shorter_side(cut) < LEVEL_POINTS ? 3 : 5);
}

/* How much less the sum of squared standardised residuals is with two levels than with one regression line. */
static double gain_over_line(const struct search *search, const struct cut *cut)
{
	double count = (double)(cut->to - cut->from), left = (double)(cut->at - cut->from), right = count - left;
	double sums[2] = { 0 }, moment = 0;
	for (size_t i = cut->from; i < cut->to; i++) {
		double y = (search->kept.y[i] - cut->before) / search->deviation;
		sums[i >= cut->at] += y;
		moment += y * ((double)(i - cut->from) - (count - 1) / 2);
	}
	double by_levels = square(sums[1] / right - sums[0] / left) * left * right / count;
	return by_levels - square(moment) * 12 / (count * (count * count - 1));
}

/*
 * A variance-ratio test, with the jumps left out. With independent noise, differences over four runs have the same
 * variance as those over one. In a random walk they have four times as much.
 */
static bool is_random_walk(const struct search *search, const struct cut *cut)
{
	enum { LAG = 4 };
	const struct series *kept = &search->kept;
	double cumulative[SERIES_LIMIT] = { 0 }, near = 0, far = 0;
	if (kept->count < 3 * LAG)
		return false;
	for (size_t i = 1; i < kept->count; i++) {
		double change = kept->y[i] - kept->y[i - 1];
		bool is_jump = i == cut->at || fabs(change) > SPIKE_DEVIATIONS * M_SQRT2 * search->deviation;
		cumulative[i] = cumulative[i - 1] + (is_jump ? 0 : change);
		near += square(cumulative[i] - cumulative[i - 1]) / (double)(kept->count - 1);
		far += i >= LAG ? square(cumulative[i] - cumulative[i - LAG]) / (double)(kept->count - LAG) : 0;
	}
	return far > 1.7 * near;
}

/*
 * Either the difference between the two adjacent runs is significant by itself, or the change is neither a slope nor a
 * random walk.
 */
static bool is_abrupt(const struct search *search, const struct cut *cut)
{
	double jump = fabs(search->kept.y[cut->at] - search->kept.y[cut->at - 1]);
	if (jump >= search->critical_t[cut->binary_change] * M_SQRT2 * search->deviation)
		return true;
	return gain_over_line(search, cut) > (cut->binary_change == BINARY_NEW ? 2 : 9) && !is_random_walk(search, cut);
}

static bool is_step(const struct search *search, const struct cut *cut)
{
	return fabs(cut->after - cut->before) >= series_least_change(&search->kept, cut->at - 1) &&
	       passes_same_binary_limit(search, cut) && short_segment_is_significant(search, cut) &&
	       !is_bimodal(search, cut) && is_abrupt(search, cut);
}

/*
 * Removes only the smallest cut that is no step, since that lengthens its neighbours' segments and may change their
 * checks. False if every cut is a step.
 */
static bool remove_smallest_rejected_cut(struct search *search)
{
	size_t smallest = 0;
	double least = INFINITY;
	for (size_t number = 1; number + 1 < search->cut_count; number++) {
		struct cut cut = cut_at_index(search, number);
		if (fabs(cut.after - cut.before) < least && !is_step(search, &cut)) {
			least = fabs(cut.after - cut.before);
			smallest = number;
		}
	}
	if (!smallest)
		return false;
	search->cut_count--;
	memmove(&search->cuts[smallest], &search->cuts[smallest + 1], (search->cut_count - smallest) * sizeof(size_t));
	return true;
}

size_t steps_find(const struct point *points, size_t count, struct metric_traits traits, struct step *steps)
{
	assert(count <= SERIES_LIMIT);
	struct search search;
	series_init(&search.all, points, count, traits);
	if (is_flat(&search.all))
		return 0;
	set_thresholds(&search);
	drop_spikes(&search);
	partition(&search);
	while (remove_smallest_rejected_cut(&search))
		;

	for (size_t number = 1; number + 1 < search.cut_count; number++) {
		struct cut cut = cut_at_index(&search, number);
		steps[number - 1] = (struct step){
			.previous = (size_t)(search.kept.points[cut.at - 1] - points),
			.at = (size_t)(search.kept.points[cut.at] - points),
			.before = level_before(&search, &cut, false),
			.after = level_after(&search, &cut, false),
			.verdict = verdict_of(cut.after - cut.before),
			.confirmed = cut.at + 1 < search.kept.count,
			.same_binary = cut.binary_change == BINARY_SAME,
		};
	}
	return search.cut_count - 2;
}

bool step_is_undone(double before, double after, double later)
{
	return (later - before) / (after - before) <= 0.25;
}
