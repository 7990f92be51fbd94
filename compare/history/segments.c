#include "compare/history/segments.h"

#include <math.h>

#include "compare/stats.h"

/* The normal quantiles that a cut needs to be tested at all, and that a step needs. */
#define CUT_Z 3
#define STEP_Z 3.9
/*
 * Levels wander on real machines: this much variance, in the noise's, no number of runs averages away. More is added
 * where differences over four runs vary over so many times as much as those over one.
 */
#define LEAST_WANDER 0.35
#define CHANCE_VARIANCE_RATIO 1.3
#define WANDER_WEIGHT 2.0
#define MOST_WANDER 0.035 /* A change this large is worth an entry, however it came about. */
#define JUMP_DEVIATIONS 4.5
/* The machine's part is an estimate. A step must stand out from this share of it. */
#define MACHINE_ERROR 0.4
/* So many deviations of a step must be left once a slope has been allowed for. */
#define ABRUPT_Z 2
/*
 * A stay at one of two levels is a step only if so few of its length are expected. Where many runs lie between the
 * levels, the hops are mere noise, which has been allowed for already.
 */
#define TWO_LEVEL_STAYS 0.002
#define NOISY_STAYS 0.3
/* A stay that is no longer than a spike must be so many standard errors high. */
#define EARLY_Z 9
/* Noise is often skewed, which makes small stays likelier than its deviation says. */
#define SMALL_STEP 0.04
#define SMALL_EARLY_Z 20
#define LEAST_SAME_BINARY_CHANGE 0.03
/* With an unchanged binary, each level must last so many runs. */
enum { SAME_BINARY_RUNS = 3 };
/* So many runs at a series' start are its level, whatever follows. */
enum { LEAST_FIRST_RUNS = 3 };

/* A known step that lies within `slack` columns of the gap before the run `at`, or NULL. */
static const struct step *known_step_at(const struct segments *segments, size_t at, size_t slack)
{
	const uint8_t *columns = segments->kept.column;
	for (size_t i = 0; segments->known && at > 0 && i < segments->known->count; i++) {
		const struct step *step = &segments->known->items[i];
		if (columns[at] + slack > step->previous && columns[at - 1] < step->at + slack)
			return step;
	}
	return NULL;
}

static void remove_spikes(struct segments *segments, size_t end)
{
	struct series *kept = &segments->kept;
	*kept = *segments->all;
	kept->count = end;
	for (size_t i = 0; i < segments->own->count; i++) {
		struct jump spike = segments->own->items[i];
		size_t from = series_index(kept, spike.column);
		if (from + spike.length < kept->count && !known_step_at(segments, from, 0) &&
		    !known_step_at(segments, from + spike.length, 0) &&
		    (spike.length == 1 || spikes_explain(segments->record, segments->own, spike)))
			series_remove(kept, from, spike.length);
	}
}

/*
 * Optimal partitioning, by dynamic programming: minimises the sum of squared standardised residuals, plus a price for
 * each cut. prefix_cost[i] is the least cost of the runs before i with a cut at i, and start[i] is where their last
 * segment starts. The price is low, since each cut is tested afterwards.
 */
static void partition(struct segments *segments)
{
	const struct series *kept = &segments->kept;
	double sums[SERIES_LIMIT + 1] = { 0 }, weights[SERIES_LIMIT + 1] = { 0 }, prefix_cost[SERIES_LIMIT + 1] = { 0 };
	double price = square(series_limit(kept, CUT_Z) / kept->noise.deviation);
	size_t start[SERIES_LIMIT + 1] = { 0 };
	for (size_t end = 1; end <= kept->count; end++) {
		double weight = 1 / square(kept->spread[end - 1]);
		weights[end] = weights[end - 1] + weight;
		sums[end] = sums[end - 1] + weight * (kept->y[end - 1] - kept->y[0]) / kept->noise.deviation;
		/* The sum of all squares is the same for every partition, so it is left out. */
		double least = INFINITY;
		for (size_t from = 0; from < end; from++) {
			double cost =
				prefix_cost[from] - square(sums[end] - sums[from]) / (weights[end] - weights[from]);
			if (cost < least) {
				least = cost;
				start[end] = from;
			}
		}
		/* Of two places that fit about equally, a step is where it was, or else where the binary is new. */
		if (end < kept->count)
			prefix_cost[end] = least + price * (known_step_at(segments, end, 0)	     ? 0.5
							    : series_same_binary(kept, end - 1, end) ? 2
												     : 1);
	}
	segments->count = 0;
	for (size_t end = kept->count; end > 0; end = start[end])
		segments->count++;
	segments->starts[0] = 0;
	for (size_t end = kept->count, i = segments->count; i > 0; end = start[end])
		segments->starts[i--] = end;
}

struct cut segments_cut(const struct segments *segments, size_t number)
{
	const struct series *kept = &segments->kept;
	const size_t *starts = segments->starts;
	struct cut cut = { .from = starts[number - 1], .at = starts[number], .to = starts[number + 1] };
	cut.near_from = cut.at - MIN(cut.at - cut.from, LEVEL_RUNS);
	cut.near_to = MIN(cut.to, cut.at + LEVEL_RUNS);
	cut.before = series_level(kept, cut.near_from, cut.at);
	cut.size = series_level(kept, cut.at, cut.near_to) - cut.before;
	cut.binary = series_binary_change(kept, cut.at - 1, cut.at);
	const struct step *known = known_step_at(segments, cut.at, 0) ?: known_step_at(segments, cut.at, 1);
	cut.is_known = known && cut.size / known->size > 0.5;
	return cut;
}

/* Weighted means of some runs, and their sums of squares and products around those. x is a run's position. */
struct side {
	double weight, x, y, machine, xx, xy;
};

static struct side side_of(const struct series *series, size_t from, size_t to)
{
	struct side side = { 0 };
	for (size_t at = from; at < to; at++) {
		double weight = 1 / square(series->spread[at]), x = (double)at - side.x, y = series->y[at] - side.y;
		side.weight += weight;
		side.x += x * weight / side.weight;
		side.y += y * weight / side.weight;
		side.machine += (series->machine[at] - side.machine) * weight / side.weight;
		side.xx += weight * x * ((double)at - side.x);
		side.xy += weight * x * (series->y[at] - side.y);
	}
	return side;
}

/*
 * How far the level wanders between two neighbouring stretches, as a variance in the noise's. With independent noise,
 * differences over four runs vary as much as those over one, and in a random walk four times as much. Jumps are left
 * out.
 */
static double wander_of(const struct series *series, const struct cut *cut)
{
	enum { LAG = 4 };
	if (series->count < 3 * LAG)
		return LEAST_WANDER;
	double sums[SERIES_LIMIT] = { 0 }, near = 0, far = 0;
	for (size_t at = 1; at < series->count; at++) {
		double change = (series->y[at] - series->y[at - 1]) / series->noise.deviation;
		sums[at] = sums[at - 1] + (at == cut->at || fabs(change) > JUMP_DEVIATIONS ? 0 : change);
		near += square(sums[at] - sums[at - 1]) / (double)(series->count - 1);
		far += at >= LAG ? square(sums[at] - sums[at - LAG]) / (double)(series->count - LAG) : 0;
	}
	return LEAST_WANDER + WANDER_WEIGHT * fdim(far, CHANCE_VARIANCE_RATIO * near);
}

/* Whether the levels differ by more than noise, the machine or a slope explains, and by enough to matter. */
static bool is_significant(const struct series *series, const struct cut *cut)
{
	struct side old = side_of(series, cut->at - MIN(cut->at - cut->from, 2 * LEVEL_RUNS), cut->at);
	struct side new = side_of(series, cut->at, cut->near_to);
	double sign = copysign(1, cut->size), size = sign * (new.y - old.y), variance = 1 / old.weight + 1 / new.weight;
	double limit = series_limit(series, NEW_BINARY_Z) * sqrt(variance);
	if (cut->binary != BINARY_NEW) {
		double unit = series_limit(series, STEP_Z);
		limit = fmax(unit * sqrt(variance + LEAST_WANDER / 4),
			     fmin(unit * sqrt(variance + wander_of(series, cut)), MOST_WANDER));
	}
	double least = series_least_change(series, cut->at - 1);
	/* For counts that part is exact, so it is in doubt only where it changes at the cut itself. */
	double machine = series->noise.is_count ? series->machine[cut->at] - series->machine[cut->at - 1]
						: new.machine - old.machine;
	if (!series_suite_changed(series, cut->at))
		limit = hypot(limit, MACHINE_ERROR * machine);
	/* The medians must bear the means out, since one outlier can move those. */
	if (size < fmax(least, limit) || fabs(cut->size) < fmax(least, 0.7 * limit))
		return false;
	double xx = old.xx + new.xx, distance = new.x - old.x;
	if (cut->binary == BINARY_NEW || xx < 10)
		return true;
	double abrupt = size - sign * (old.xy + new.xy) / xx * distance;
	return abrupt >= fmax(least, ABRUPT_Z * series->noise.deviation * sqrt(variance + square(distance) / xx));
}

bool segments_follow_suite(const struct segments *segments, size_t number)
{
	const struct series *kept = &segments->kept;
	struct cut cut = segments_cut(segments, number);
	return series_suite_changed(kept, cut.at) && !cut.is_known &&
	       fabs(cut.size) < MACHINE_ERROR * fabs(kept->machine[cut.at] - kept->machine[cut.at - 1]);
}

/*
 * Whether the series keeps hopping between the cut's two levels, so that the shorter stay is no surprise. Three hops
 * are allowed, since a commit may be applied, reverted and applied again.
 */
static bool keeps_hopping(const struct segments *segments, const struct cut *cut, bool follows_known)
{
	const struct series *all = segments->all;
	bool is_later = follows_known || cut->to - cut->at <= cut->at - cut->from;
	size_t from = is_later ? cut->at : cut->from, to = is_later ? cut->to : cut->at, hops = 0, stays = 0,
	       breaks = 0, between = 0;
	int last_level = 0;
	for (size_t at = 0; at < all->count; at++) {
		double place = (all->y[at] - cut->before) / cut->size;
		int level = fabs(place) < 0.3 ? -1 : fabs(place - 1) < 0.3;
		bool is_elsewhere = all->column[at] < segments->kept.column[from] ||
				    all->column[at] > segments->kept.column[to - 1];
		hops += level * last_level < 0;
		stays += level == (is_later ? 1 : -1) && level == last_level && is_elsewhere;
		between += fabs(place - 0.5) <= 0.2;
		breaks += level == (is_later ? -1 : 1) && !is_elsewhere;
		last_level = level ?: last_level;
	}
	/* Known steps are commits, and not the test's nature. */
	hops -= MIN(hops, segments->known ? segments->known->count : 0);
	double staying = ((double)stays + 1) / ((double)stays + (double)hops / 2 + 2);
	double expected = (double)hops / 2 * pow(staying, fdim((double)(to - from), 1 + 2 * (double)breaks));
	return hops > 3 && expected > (4 * between + 6 <= hops ? TWO_LEVEL_STAYS : NOISY_STAYS);
}

bool segments_believe(const struct segments *segments, const struct series *series, size_t from, size_t to, double size)
{
	if (to - from > LONGEST_SPIKE)
		return true;
	double z = fabs(size) / series->noise.deviation / sqrt(series_variance_of_mean(series, from, to));
	/* A new binary outweighs what other tests have done, but not the test's own spikes. */
	bool is_expected = from > 0 && series_binary_change(series, from - 1, from) == BINARY_NEW;
	return z >= (fabs(size) < SMALL_STEP ? SMALL_EARLY_Z : EARLY_Z) &&
	       !spikes_explain(is_expected ? &(struct spike_record){ .is_spiky = true } : segments->record,
			       segments->own, jump_of(series, from, to - from, size));
}

/*
 * Whether the segment `number`, which is not the last, is a spike. `size` is its height above the neighbour in
 * question. A single run beyond both neighbours is one, unless it had a new binary.
 */
static bool is_spike(const struct segments *segments, size_t number, double size)
{
	const struct series *kept = &segments->kept;
	size_t from = segments->starts[number], to = segments->starts[number + 1];
	if ((from == 0 && to >= LEAST_FIRST_RUNS) || series_suite_changed(kept, from) || series_suite_changed(kept, to))
		return false;
	bool is_alone =
		from > 0 && to - from == 1 && (kept->y[from] - kept->y[from - 1]) * (kept->y[from] - kept->y[to]) > 0;
	return (is_alone && series_binary_change(kept, from - 1, from) != BINARY_NEW) ||
	       !segments_believe(segments, kept, from, to, size);
}

static bool is_step(const struct segments *segments, size_t number, const struct cut *cut)
{
	const struct series *kept = &segments->kept;
	bool is_last = cut->to == kept->count;
	if ((is_last && cut->to - cut->at == 1) || cut->size == 0)
		return false;
	if (cut->is_known)
		return true;
	if (!is_significant(kept, cut))
		return false;
	if (cut->binary == BINARY_SAME && fabs(cut->size) <= series_same_binary_limit(kept, cut->at - 1, cut->at) &&
	    (MIN(cut->at - cut->from, cut->to - cut->at) < SAME_BINARY_RUNS ||
	     fabs(cut->size) < LEAST_SAME_BINARY_CHANGE))
		return false;
	/* A stay that a known step began or ended is no spike. */
	bool follows_known = number > 1 && segments_cut(segments, number - 1).is_known;
	bool is_open = is_last || segments_cut(segments, number + 1).is_known;
	return (follows_known || !is_spike(segments, number - 1, -cut->size)) &&
	       (is_open || !is_spike(segments, number, cut->size)) &&
	       (cut->binary == BINARY_NEW || !keeps_hopping(segments, cut, follows_known));
}

/*
 * Removes only one cut that is no step, since that lengthens its neighbours' segments and may change their checks: the
 * smallest of those at the shortest segment. False if every cut is a step.
 */
static bool remove_weakest_cut(struct segments *segments)
{
	size_t weakest = 0, shortest = SIZE_MAX;
	double smallest = INFINITY;
	for (size_t number = 1; number < segments->count; number++) {
		struct cut cut = segments_cut(segments, number);
		size_t length = MIN(MIN(cut.at - cut.from, cut.to - cut.at), LONGEST_SPIKE + 1);
		if ((COMPARE(length, shortest) ?: COMPARE(fabs(cut.size), smallest)) < 0 &&
		    !is_step(segments, number, &cut)) {
			weakest = number;
			shortest = length;
			smallest = fabs(cut.size);
		}
	}
	if (!weakest)
		return false;
	memmove(&segments->starts[weakest], &segments->starts[weakest + 1],
		(segments->count - weakest) * sizeof(size_t));
	segments->count--;
	return true;
}

void segments_find(struct segments *segments, size_t end)
{
	remove_spikes(segments, end);
	partition(segments);
	while (remove_weakest_cut(segments))
		;
}
