/*
 * A machine's drift changes the cost of all functions by about the same ratio. So that common shift is estimated
 * (compare/shift.h) and divided out, and each function gets a two-sided z-test on the change that is left.
 */
#include "compare/event_change.h"

#include <math.h>

#include "compare/shift.h"
#include "compare/stats.h"

/*
 * The significance level of a symbol is this rate divided by the number of symbols that are large enough to matter
 * (Bonferroni), plus this rate times the symbol's share of the cost. So the family-wise rate for one event of one test
 * is at most about twice this.
 */
#define FALSE_ALARM_RATE 0.01
/* For profiles that do not count their samples: one second at perf's default rate. */
#define ASSUMED_SAMPLES 4000
/* How far an instruction count may differ between two runs of one program, as a log ratio. */
#define INSTRUCTION_DRIFT 0.03
/* A function with this share of the test is dominant: too little is left to estimate the shift from. */
#define DOMINANT_SHARE (2.0 / 3)
/* A function needs so many samples in each profile to be an observation of the shift. */
enum { LEAST_OBSERVED_SAMPLES = 10 };
/* With so many inliers the estimated shift is used as it is. With fewer it is shrunk towards zero. */
enum { ENOUGH_INLIERS = 5 };

struct event_fit {
	const struct pairing *pairing;
	struct paired_event paired;
	struct event_change *event;
	double sample_period[SIDES]; /* The mean period of a sample. 0 where times were measured and not sampled. */
	struct shift shift;
	double bonferroni_alpha, critical_z; /* A symbol's equal part of FALSE_ALARM_RATE, and its two-sided z. */
	/* The largest log ratios that the machine's drift may explain: of all functions, and of a dominant one. */
	double common_drift, dominant_drift;
	bool both_complete;    /* Neither recording ended early. */
	bool likely_unchanged; /* The test's run time or its binary is unchanged. */
};

static struct cost cost_of(const struct event_fit *fit, struct cost *const costs[SIDES], enum side side)
{
	return costs[side] ? costs[side][fit->paired.index[side]] : (struct cost){ 0 };
}

static void measure_totals(struct event_fit *fit)
{
	struct event_change *event = fit->event;
	double samples[SIDES];
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = fit->pairing->profiles[side];
		struct cost total = profile->events.items[fit->paired.index[side]].total;
		event->total[side] = (double)total.period;
		samples[side] = profile->origin == ORIGIN_PERF ? (double)total.samples : 0;
		vector_for_each(part, &profile->unresolved)
			event->unresolved[side] += (double)part->costs[fit->paired.index[side]].period;
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		/* LNT's profiles have no sample counts, so they are assumed to have the other side's period. */
		enum side known = samples[side] > 0 ? side : !side;
		if (fit->pairing->profiles[side]->origin != ORIGIN_XRAY)
			fit->sample_period[side] = samples[known] > 0 ? event->total[known] / samples[known]
								      : event->total[side] / ASSUMED_SAMPLES;
	}
}

/* When perf samples at a frequency it varies the period, so a symbol's own may be longer than the mean. */
static double sample_period_of(const struct event_fit *fit, const struct paired_symbol *symbol, enum side side)
{
	struct cost cost = cost_of(fit, symbol->costs, side);
	if (fit->pairing->profiles[side]->origin != ORIGIN_PERF || !cost.samples)
		return fit->sample_period[side];
	return fmax((double)cost.period / (double)cost.samples, fit->sample_period[side]);
}

/* The unresolved cost that may be this symbol's. */
static double unresolved_cost(const struct event_fit *fit, const struct paired_symbol *symbol, enum side side)
{
	const struct paired_binary *binary = &fit->pairing->binaries.items[symbol->binary_index];
	return (double)cost_of(fit, binary->unresolved, side).period +
	       (double)cost_of(fit, fit->pairing->unmapped, side).period;
}

/* A profile leaves out the symbols below its threshold, so an absent one gets that upper bound as its cost. */
static void measure_symbol(const struct event_fit *fit, struct symbol_change *change)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		change->absent[side] = !change->symbol->costs[side];
		change->cost[side] = (double)cost_of(fit, change->symbol->costs, side).period;
		if (change->absent[side])
			change->cost[side] = fit->event->total[side] * fit->pairing->profiles[side]->threshold / 100;
	}
}

/* False if the symbol has too few samples in either profile. */
static bool to_observation(const struct event_fit *fit, const struct symbol_change *change,
			   struct observation *observation)
{
	*observation = (struct observation){ 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		double period = sample_period_of(fit, change->symbol, side);
		if (change->absent[side] || change->cost[side] <= 0 ||
		    change->cost[side] < LEAST_OBSERVED_SAMPLES * period)
			return false;
		observation->sampling_variance += period / change->cost[side];
	}
	observation->log_ratio = log(change->cost[AFTER] / change->cost[BEFORE]);
	return true;
}

static int compare_most_precise_first(const void *a, const void *b)
{
	return COMPARE(((const struct observation *)a)->sampling_variance,
		       ((const struct observation *)b)->sampling_variance);
}

static void fit_shift(struct event_fit *fit)
{
	static const double least_scatter[] = {
		[EVENT_OTHER] = 0.08, [EVENT_CYCLES] = 0.02, [EVENT_TIME] = 0.02, [EVENT_INSTRUCTIONS] = 0.01
	};
	const struct event_change *event = fit->event;
	AUTO_FREE struct observation *observations = xcalloc(event->symbol_count + 1, sizeof *observations);
	size_t count = 0, tested = 0;
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++) {
		count += to_observation(fit, at, &observations[count]);
		tested += at->cost[BEFORE] >= LEAST_SHARE * event->total[BEFORE] ||
			  at->cost[AFTER] >= LEAST_SHARE * event->total[AFTER];
	}
	qsort(observations, count, sizeof *observations, compare_most_precise_first);
	/* XRay's times include its instrumentation and any waiting, so they scatter more than a sampled clock. */
	bool is_traced_time = event->kind == EVENT_TIME && fit->pairing->profiles[AFTER]->origin == ORIGIN_XRAY;
	enum event_kind kind = is_traced_time ? EVENT_OTHER : event->kind;
	fit->shift = shift_fit(observations, MIN(count, MOST_OBSERVATIONS), least_scatter[kind]);
	fit->bonferroni_alpha = FALSE_ALARM_RATE / (double)MAX(tested, 1);
	fit->critical_z = normal_quantile(fit->bonferroni_alpha / 2);
}

/*
 * The limit on drift is the noise of the profile's total in the test's history. If the reported run time changed in the
 * same direction as the total, it is at most half of that change, so that the change counts. Where neither is known,
 * the limits are those of a noisy, shared machine.
 */
static void set_drift_limits(struct event_fit *fit, const struct hotspot_hints *hints)
{
	const struct metric_change *time = hints->time;
	double moved = fit->event->total[AFTER] - fit->event->total[BEFORE];
	enum event_kind kind = fit->event->kind;
	double known = kind < TIMED_KINDS && hints->total_noise[kind] > 0 ? log1p(hints->total_noise[kind]) : NAN;
	bool time_unchanged = time && time->from_history && time->verdict == VERDICT_UNCHANGED;
	if (time && time->verdict == verdict_of(moved))
		known = fmin(known, fabs(log(time->ratio)) / 2);
	if (isnan(known) && kind == EVENT_INSTRUCTIONS)
		known = INSTRUCTION_DRIFT;
	else if (hints->same_binary && !isnan(known))
		known = fmax(known, MACHINE_DRIFT);

	fit->likely_unchanged = time_unchanged || hints->same_binary;
	fit->common_drift = isnan(known) ? 2 * MACHINE_DRIFT : fmax(known, SMALLEST_CHANGE);
	fit->dominant_drift = isnan(known) && !time_unchanged ? MACHINE_DRIFT : fit->common_drift;
}

/*
 * The shift is significant beyond three standard errors. It is real, which means due to the program, if it also exceeds
 * the limit on drift.
 */
static void classify_shift(struct event_fit *fit)
{
	struct event_change *event = fit->event;
	double centre = fit->shift.centre, variance = 1 / fit->shift.precision;
	/*
	 * No function gives an estimate. If that is because most samples are unresolved, as when the program's binary
	 * is missing, the ratio of the totals is used.
	 */
	if (!fit->shift.inliers) {
		bool mostly_unresolved = event->unresolved[BEFORE] > event->total[BEFORE] / 2 ||
					 event->unresolved[AFTER] > event->total[AFTER] / 2;
		centre = mostly_unresolved ? log(event->total[AFTER] / event->total[BEFORE]) : 0;
		variance = fit->sample_period[BEFORE] / event->total[BEFORE] +
			   fit->sample_period[AFTER] / event->total[AFTER];
	}
	event->shift = exp(centre);
	bool is_significant = fabs(centre) > fmax(3 * sqrt(variance), SMALLEST_CHANGE);
	event->shift_is_real = is_significant && fit->both_complete && fabs(centre) > fit->common_drift;
	event->finding = !fit->both_complete ? FINDING_INCOMPLETE
			 : is_significant    ? FINDING_COMMON_SHIFT
					     : FINDING_WITHIN_NOISE;
}

/*
 * The shift, estimated without this symbol. With few inliers it is shrunk towards zero by a normal prior, in which the
 * limit on drift lies critical_z deviations out. An incomplete recording can have any shift, so its prior is nearly
 * flat.
 */
static struct shift shift_of_others(const struct event_fit *fit, const struct symbol_change *change)
{
	struct observation own;
	struct shift others = to_observation(fit, change, &own) ? shift_without(fit->shift, own) : fit->shift;
	double prior = fit->both_complete ? square(fit->critical_z / fmax(fit->dominant_drift, MACHINE_DRIFT)) : 1e-3;
	if (others.inliers < ENOUGH_INLIERS) {
		others.centre *= others.precision / (others.precision + prior);
		others.precision += prior;
	}
	return others;
}

/* The sampling variance of (after / shift - before) / mean, where `mean` is the mean of those two costs. */
static double difference_variance(const struct event_fit *fit, const struct symbol_change *change, double shift,
				  double mean)
{
	double variance =
		(sample_period_of(fit, change->symbol, BEFORE) + sample_period_of(fit, change->symbol, AFTER) / shift) /
		mean;
	/* A rarely sampled function has a nearly Poisson count however regular the program is: a dispersion of 1. */
	return variance * fmax(fit->shift.dispersion, fmin(1, 10 * variance));
}

/* Whether the side on which the symbol is cheaper has enough extra unresolved cost to hold half of the difference. */
static bool unresolved_may_explain(const struct event_fit *fit, const struct symbol_change *change, double shift)
{
	enum side smaller = change->excess > 0 ? BEFORE : AFTER;
	double unresolved[SIDES] = { unresolved_cost(fit, change->symbol, BEFORE),
				     unresolved_cost(fit, change->symbol, AFTER) / shift };
	return unresolved[smaller] - (change->absent[smaller] ? 0 : unresolved[!smaller]) > fabs(change->excess) / 2;
}

/* Dividing out the shift would hide a change in a dominant function, so its raw ratio is tested against the drift. */
static bool dominates_and_moved(const struct event_fit *fit, const struct symbol_change *change,
				const struct shift *others)
{
	const struct event_change *event = fit->event;
	struct observation own;
	if (!fit->both_complete || !to_observation(fit, change, &own) ||
	    change->cost[BEFORE] + change->cost[AFTER] < DOMINANT_SHARE * (event->total[BEFORE] + event->total[AFTER]))
		return false;
	bool shift_is_uncertain = others->precision < 1 / square(0.04);
	/*
	 * The total count of samples follows from the run's length, so a dominant function's count is given a tenth of
	 * the Poisson variance.
	 */
	double least = fmax(shift_is_uncertain ? fit->dominant_drift : fit->common_drift,
			    fit->critical_z * sqrt(own.sampling_variance / 10));
	return fabs(own.log_ratio) > least && own.log_ratio * (event->total[AFTER] - event->total[BEFORE]) > 0;
}

static enum finding classify_symbol(const struct event_fit *fit, const struct symbol_change *change,
				    const struct shift *others)
{
	const struct event_change *event = fit->event;
	double moved = change->cost[AFTER] - change->cost[BEFORE];
	double deviations = fabs(change->excess) / change->deviation;
	/* An absent symbol's cost is only an upper bound, which cannot show that it is the larger of the two. */
	if (change->absent[change->excess > 0 ? AFTER : BEFORE])
		return FINDING_TOO_SMALL;
	double share = change->cost[BEFORE] / event->total[BEFORE];
	double p_value = erfc(deviations / M_SQRT2);
	if (!(p_value < fit->bonferroni_alpha + FALSE_ALARM_RATE * share))
		return event->finding == FINDING_WITHIN_NOISE || fabs(moved) <= 2 * change->deviation
			       ? FINDING_WITHIN_NOISE
			       : event->finding;
	if (fabs(change->excess) < LEAST_SHARE * event->total[BEFORE])
		return FINDING_TOO_SMALL;
	/*
	 * If the symbol's own cost did not change, its excess comes only from dividing by the shift. That counts only
	 * if the shift is the machine's drift, and five or more functions agree on it.
	 */
	bool own_cost_unchanged = moved * change->excess <= 0 || fabs(moved) < 2 * change->deviation;
	if (own_cost_unchanged && fit->both_complete && (event->shift_is_real || others->inliers < ENOUGH_INLIERS))
		return FINDING_WITHIN_NOISE;
	bool same_build = fit->pairing->binaries.items[change->symbol->binary_index].same_build;
	/* Where other evidence says that nothing changed, the critical value is a quarter higher. */
	if (deviations < 1.25 * fit->critical_z && (same_build || fit->likely_unchanged))
		return same_build ? FINDING_SAME_BINARY : FINDING_WITHIN_NOISE;
	return FINDING_CHANGED;
}

/* Sets the excess, the ratio and their errors, with the later cost divided by `shift`. */
static void set_excess(const struct event_fit *fit, struct symbol_change *change, double shift, double shift_variance)
{
	double before = change->cost[BEFORE], after = change->cost[AFTER] / shift, mean = (before + after) / 2;
	double spread =
		sqrt(difference_variance(fit, change, shift, mean) + square(fit->shift.scatter) + shift_variance);
	change->excess = after - before;
	change->deviation = spread * mean;
	bool known = !change->absent[BEFORE] && !change->absent[AFTER] && before > 0 && after > 0;
	change->ratio = known ? after / before : NAN;
	/* The 95% interval is symmetric on the log scale, where the error is the deviation over the geometric mean. */
	double width = known ? exp(1.96 * spread * mean / sqrt(before * after)) : NAN;
	change->low = change->ratio / width;
	change->high = change->ratio * width;
}

static void compare_symbol(const struct event_fit *fit, struct symbol_change *change)
{
	struct shift others = shift_of_others(fit, change);
	double shift = exp(others.centre);
	set_excess(fit, change, shift, 1 / others.precision);
	change->finding = classify_symbol(fit, change, &others);

	bool dominant = change->finding != FINDING_CHANGED && dominates_and_moved(fit, change, &others);
	/* Here the shift is due to the program, so the reported change includes it. */
	if (dominant || fit->event->shift_is_real) {
		shift = 1;
		set_excess(fit, change, shift, 0);
	}
	if (dominant)
		change->finding = FINDING_CHANGED;
	if (change->finding == FINDING_CHANGED && unresolved_may_explain(fit, change, shift))
		change->finding = FINDING_UNRESOLVED;
	if (change->finding == FINDING_CHANGED)
		change->verdict = verdict_of(change->excess);
	/* Any unresolved sample may belong to an absent symbol, which raises its upper bound. */
	for (enum side side = BEFORE; side < SIDES; side++)
		if (change->absent[side])
			change->cost[side] += unresolved_cost(fit, change->symbol, side);
}

void event_compare_symbols(struct pairing *pairing, struct paired_event paired, const struct hotspot_hints *hints,
			   struct event_change *event)
{
	struct event_fit fit = { .pairing = pairing, .paired = paired, .event = event };
	fit.both_complete = !pairing->profiles[BEFORE]->incomplete && !pairing->profiles[AFTER]->incomplete;
	event->name = pairing->profiles[AFTER]->events.items[paired.index[AFTER]].name;
	event->kind = event_kind(event->name);
	event->shift = 1;
	measure_totals(&fit);
	event->symbols = arena_alloc(&pairing->arena, pairing->symbols.count, sizeof *event->symbols);
	vector_for_each(symbol, &pairing->symbols) {
		if (!cost_of(&fit, symbol->costs, BEFORE).period && !cost_of(&fit, symbol->costs, AFTER).period)
			continue;
		struct symbol_change *change = &event->symbols[event->symbol_count++];
		*change = (struct symbol_change){
			.symbol = symbol, .ratio = NAN, .low = NAN, .high = NAN, .finding = FINDING_TOO_FEW_SAMPLES
		};
		measure_symbol(&fit, change);
	}
	if (event->total[BEFORE] == 0 || event->total[AFTER] == 0) {
		event->finding = FINDING_TOO_FEW_SAMPLES;
		return;
	}
	fit_shift(&fit);
	set_drift_limits(&fit, hints);
	classify_shift(&fit);
	for (size_t i = 0; i < event->symbol_count; i++)
		compare_symbol(&fit, &event->symbols[i]);
}
