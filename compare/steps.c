/* Spikes are set aside, the rest is cut into level segments at least cost, and then each cut has to stand trial. */
#include "compare/steps.h"

#include <math.h>

#include "compare/stats.h"

/* Two-sided, for one place in one series: about one false step in 2,000 tests over a month. */
#define FALSE_STEP_RATE 2e-5
#define SPIKE_DEVIATIONS 4
#define LEAST_SAME_BINARY_CHANGE 0.03
enum { LEVEL_POINTS = 8, SAME_BINARY_POINTS = 3 };

enum binary_change { BINARY_UNKNOWN, BINARY_SAME, BINARY_NEW };

struct search {
	struct series all;  /* With the spikes. */
	struct series kept; /* Without them. */
	double deviation;
	double critical_t[3]; /* The deviations that a step needs, by evidence. */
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
	/* The run between two spikes looks like a spike itself. */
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

	/* A short series has fewer places to go wrong, and steps are as much likelier at a rebuild as those are rare.
	 */
	double rate = FALSE_STEP_RATE * fmax(1, 30 / (double)all->count);
	double at_rebuild = fmin(rate * (double)all->count / (double)MAX(rebuilds, 1), 1e-3);
	double freedom = noise.freedom > 0 ? noise.freedom : 1000;
	double usual = student_from_normal(normal_quantile(rate / 2), freedom);
	search->critical_t[BINARY_UNKNOWN] = usual;
	search->critical_t[BINARY_SAME] = 1.5 * usual;
	search->critical_t[BINARY_NEW] =
		rebuilds ? student_from_normal(normal_quantile(at_rebuild / 2), freedom) : usual;
	search->deviation = noise.freedom > 0 ? noise.deviation : MACHINE_DRIFT / M_SQRT2 / usual;
}

/* Optimal partitioning: the least sum of squared errors plus a price for each cut. */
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

static double level_of(const struct series *series, size_t from, size_t to, bool scaled)
{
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
	struct cut cut = { search->cuts[number - 1], search->cuts[number], search->cuts[number + 1] };
	cut.before = level_before(search, &cut, true);
	cut.after = level_after(search, &cut, true);
	cut.binary_change = binary_change_at(search, cut.at);
	return cut;
}

static size_t shorter_side(const struct cut *cut)
{
	return MIN(cut->at - cut->from, cut->to - cut->at);
}

/* A level that rests on a run or two needs more than one that rests on many: errors have long tails. */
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
	/* One bad sample is most likely an accident. Only the latest run gets the benefit of the doubt. */
	size_t worse = rise > 0 ? cut->at : cut->at - 1;
	bool alone = rise > 0 ? cut->to - cut->at == 1 : cut->at - cut->from == 1;
	return !alone || search->kept.points[worse]->samples > 1 || worse + 1 == search->kept.count;
}

static bool passes_same_binary_limit(const struct search *search, const struct cut *cut)
{
	double size = fabs(cut->after - cut->before);
	if (cut->binary_change != BINARY_SAME || size > series_same_binary_limit(&search->kept, cut->at - 1, cut->at))
		return true;
	return shorter_side(cut) >= SAME_BINARY_POINTS && size >= LEAST_SAME_BINARY_CHANGE;
}

/* Whether the test keeps hopping between these two levels. Landing, reverting and landing again is three hops. */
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

/* By how much, in squared deviations, two levels fit the cut's segments better than one sloping line. */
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

/* Whether small changes add up over several runs, where independent noise would cancel. */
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

/* Removes the smallest cut that does not hold. Its neighbours are then tried again, with their longer segments. */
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
