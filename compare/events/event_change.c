/*
 * A machine's drift changes the cost of all functions by about the same ratio. So that common shift is estimated
 * (compare/events/shift.h), and each function gets a two-sided z-test on its change beyond it.
 */
#include "compare/events/event_change.h"

#include <math.h>

#include "compare/events/doubts.h"
#include "compare/events/shift.h"
#include "compare/stats.h"

/* How far an instruction count may differ between two runs of one program, as a log ratio. */
#define INSTRUCTION_DRIFT 0.03
/* The same for the time of an unchanged program on a machine that others use too: ln 2.5. */
#define RERUN_DRIFT 0.916
/* A function with this share of the test is dominant: too little is left to estimate the shift from. */
#define DOMINANT_SHARE (2.0 / 3)
/* Of a change that was measured in pairs, the functions with a verdict must make up this share. */
#define LEAST_OF_CHANGE 0.3
/* A smaller change of the total is no reason for doubt, whatever part of it has no symbol. */
#define LEAST_HIDDEN_CHANGE 0.05
/* With so many inliers the estimated shift is used as it is. With fewer it is shrunk towards zero. */
enum { ENOUGH_INLIERS = 5 };

struct event_fit {
	const struct pairing *pairing;
	const struct hotspot_hints *hints;
	const struct metric_change *total; /* As the test's history judges it, or NULL. */
	struct event_change *event;
	struct shift shift;
	double bonferroni_alpha, critical_z; /* A symbol's equal part of FALSE_ALARM_RATE, and its two-sided z. */
	bool is_steady;			     /* By its history, the test as a whole has not changed. */
	struct doubts doubts;
};

static double total_log_ratio(const struct event_change *event)
{
	return log(event->total[AFTER] / event->total[BEFORE]);
}

static struct observation observation_of(const double cost[SIDES], const double sample_period[SIDES])
{
	return (struct observation){
		.log_ratio = log(cost[AFTER] / cost[BEFORE]),
		.sampling_variance = sample_period[BEFORE] / cost[BEFORE] + sample_period[AFTER] / cost[AFTER],
	};
}

/* False if the symbol has too few samples on either side. */
static bool observe_symbol(const struct symbol_change *change, struct observation *observation)
{
	bool is_well_sampled = symbol_is_well_sampled(change);
	if (is_well_sampled)
		*observation = observation_of(change->cost, change->sample_period);
	return is_well_sampled;
}

static int compare_most_precise_first(const void *a, const void *b)
{
	return COMPARE(((const struct observation *)a)->sampling_variance,
		       ((const struct observation *)b)->sampling_variance);
}

static bool is_mostly_unresolved(const struct event_change *event)
{
	return event->unresolved[BEFORE] > event->total[BEFORE] / 2 ||
	       event->unresolved[AFTER] > event->total[AFTER] / 2;
}

/* Where most samples have no symbol, as in a stripped program, the totals stand in for the shift. */
static void take_shift_from_totals(struct event_fit *fit)
{
	const struct event_change *event = fit->event;
	double periods[SIDES] = { event_sample_period(fit->pairing, event, BEFORE),
				  event_sample_period(fit->pairing, event, AFTER) };
	struct observation totals = observation_of(event->total, periods);
	fit->shift.centre = totals.log_ratio;
	fit->shift.precision = 1 / (totals.sampling_variance + square(fit->shift.scatter));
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
		count += observe_symbol(at, &observations[count]);
		tested += at->cost[BEFORE] >= LEAST_SHARE * event->total[BEFORE] ||
			  at->cost[AFTER] >= LEAST_SHARE * event->total[AFTER];
	}
	qsort(observations, count, sizeof *observations, compare_most_precise_first);
	/* XRay's times include its instrumentation and any waiting, so they scatter more than a sampled clock. */
	bool is_traced_time = event->kind == EVENT_TIME && fit->pairing->profiles[AFTER]->origin == ORIGIN_XRAY;
	enum event_kind kind = is_traced_time ? EVENT_OTHER : event->kind;
	fit->shift = shift_fit(observations, MIN(count, MOST_OBSERVATIONS), least_scatter[kind]);
	if (!fit->shift.inliers && is_mostly_unresolved(event))
		take_shift_from_totals(fit);
	fit->bonferroni_alpha = FALSE_ALARM_RATE / (double)MAX(tested, 1);
	fit->critical_z = normal_quantile(fit->bonferroni_alpha / 2);
}

/* Whether a change of the whole test, as a log ratio, is the program's doing and not the machine's. */
static bool is_real(const struct event_fit *fit, double change)
{
	const struct metric_change *time = fit->hints->time;
	if (!fit->event->totals_compare || change * total_log_ratio(fit->event) <= 0)
		return false;
	if (fit->total && fit->total->verdict == verdict_of(change))
		return true;
	if (time && time->verdict == verdict_of(change))
		return fabs(change) > fabs(log(time->ratio)) / 2;
	if (fit->event->kind == EVENT_INSTRUCTIONS)
		return fabs(change) > INSTRUCTION_DRIFT;
	return !fit->total && fabs(change) > (fit->doubts.is_rerun ? RERUN_DRIFT : 2 * MACHINE_DRIFT);
}

/* The shift is significant beyond three standard errors. */
static void judge_shift(const struct event_fit *fit)
{
	struct event_change *event = fit->event;
	double centre = fit->shift.centre;
	bool is_significant = fabs(centre) > fmax(3 / sqrt(fit->shift.precision), SMALLEST_CHANGE);
	event->shift = exp(centre);
	event->lacks_shift = !fit->hints->rounds && fit->shift.inliers < ENOUGH_INLIERS && is_mostly_unresolved(event);
	event->shift_is_real = is_significant && is_real(fit, centre);
	event->finding = !event->totals_compare ? FINDING_INCOMPLETE
			 : is_significant	? FINDING_COMMON_SHIFT
						: FINDING_WITHIN_NOISE;
}

/*
 * The shift, estimated without this symbol. With few inliers it is shrunk towards zero by a normal prior, in which the
 * machine's drift lies critical_z deviations out. Where the totals do not compare, any shift is possible.
 */
static struct shift shift_of_others(const struct event_fit *fit, const struct symbol_change *change)
{
	if (fit->hints->rounds)
		return (struct shift){ .centre = log(change->round_shift), .precision = INFINITY };
	struct observation own;
	struct shift others = observe_symbol(change, &own) ? shift_without(fit->shift, own) : fit->shift;
	double drift = fit->is_steady ? 2 * MACHINE_DRIFT : MACHINE_DRIFT;
	double prior = fit->event->totals_compare ? square(fit->critical_z / drift) : 1e-3;
	if (others.inliers < ENOUGH_INLIERS) {
		others.centre *= others.precision / (others.precision + prior);
		others.precision += prior;
	}
	return others;
}

/* Its scatter in earlier runs, less what sampling explains at its lower cost, as a variance relative to the mean. */
static double own_variance(const struct symbol_change *change, double before, double after)
{
	if (change->own_scatter == 0 || before <= 0 || after <= 0)
		return 0;
	double sampling = (change->sample_period[BEFORE] + change->sample_period[AFTER]) / fmin(before, after);
	/* The scatter is of log ratios, which grow without bound where a relative difference does not. */
	double slope = before == after ? 1 : 2 * (after - before) / (after + before) / log(after / before);
	return fmax(square(change->own_scatter) - sampling, 0) * square(slope);
}

/* The variance of the excess, relative to the mean of the two costs. `after` has been divided by the shift. */
static double relative_variance(const struct event_fit *fit, const struct symbol_change *change, double before,
				double after)
{
	if (fit->hints->rounds)
		return square(change->round_error * 2 / (before + after));
	double sampling =
		(change->sample_period[BEFORE] + change->sample_period[AFTER] / change->shift) * 2 / (before + after);
	/* A rarely sampled function has a nearly Poisson count however regular the program is: a dispersion of 1. */
	return sampling * fmax(fit->shift.dispersion, fmin(1, 10 * sampling)) +
	       fmax(square(fit->shift.scatter), own_variance(change, before, after));
}

static void measure_change(const struct event_fit *fit, struct symbol_change *change, const struct shift *others)
{
	change->shift = exp(others->centre);
	double before = change->cost[BEFORE], after = change->cost[AFTER] / change->shift, mean = (before + after) / 2;
	double variance = relative_variance(fit, change, before, after);
	change->added = change->cost[AFTER] - before;
	change->excess = after - before;
	change->deviation = sqrt(variance + 1 / others->precision) * mean;
	if (change->absent[BEFORE] || change->absent[AFTER] || before <= 0 || after <= 0)
		return;
	/* The 95% interval is symmetric on the log scale, where the error is the deviation over the geometric mean. */
	double width = exp(1.96 * sqrt(variance) * mean / sqrt(before * after));
	change->ratio = change->cost[AFTER] / before;
	change->low = change->ratio / width;
	change->high = change->ratio * width;
}

static bool is_significant(const struct event_fit *fit, const struct symbol_change *change, const struct shift *others)
{
	const struct event_change *event = fit->event;
	/* The critical value is higher where other evidence says that the test, or the function, has not changed. */
	double caution = fit->is_steady || fit->hints->same_binary ? 1.25
			 : change->symbol->code >= CODE_ALIKE	   ? 1.1
								   : 1;
	double p_value = erfc(fabs(change->excess) / change->deviation / caution / M_SQRT2);
	if (!(p_value < fit->bonferroni_alpha + FALSE_ALARM_RATE * change->cost[BEFORE] / event->total[BEFORE]))
		return false;
	if (fit->hints->rounds)
		return change->added * change->excess > 0;
	/*
	 * If the symbol's own cost did not change, its excess comes only from dividing by the shift. That counts only
	 * if the shift is the machine's drift, and five or more functions agree on it.
	 */
	bool own_cost_changed = change->added * change->excess > 0 && fabs(change->added) >= 2 * change->deviation;
	return own_cost_changed || !event->totals_compare ||
	       (!event->shift_is_real && others->inliers >= ENOUGH_INLIERS);
}

/* A function that is most of its test has too few others to stand against, so it shares the fate of the total. */
static bool dominates_real_change(const struct event_fit *fit, const struct symbol_change *change)
{
	const struct event_change *event = fit->event;
	struct observation own;
	/* The count of samples follows from the run's length, so it is given a tenth of the Poisson variance. */
	return observe_symbol(change, &own) &&
	       change->cost[BEFORE] + change->cost[AFTER] >=
		       DOMINANT_SHARE * (event->total[BEFORE] + event->total[AFTER]) &&
	       fabs(own.log_ratio) > fmax(SMALLEST_CHANGE, fit->critical_z * sqrt(own.sampling_variance / 10)) &&
	       is_real(fit, own.log_ratio);
}

static void judge_symbol(const struct event_fit *fit, struct symbol_change *change)
{
	const struct event_change *event = fit->event;
	struct shift others = shift_of_others(fit, change);
	measure_change(fit, change, &others);
	bool stands_out = is_significant(fit, change, &others), dominates = dominates_real_change(fit, change);
	if (dominates && !(stands_out && change->excess * change->added > 0))
		change->excess = change->added;
	if (symbol_may_lack_name(fit->pairing, event, change))
		change->finding = FINDING_UNRESOLVED;
	/* An absent symbol's cost is only an upper bound, which cannot show that it is the larger of the two. */
	else if (change->absent[change->excess > 0 ? AFTER : BEFORE])
		change->finding = FINDING_TOO_SMALL;
	else if (stands_out || dominates)
		change->finding = symbol_doubt(&fit->doubts, change, dominates);
	else
		change->finding = fabs(change->added) > 2 * change->deviation ? event->finding : FINDING_WITHIN_NOISE;
	if (change->finding == FINDING_COMMON_SHIFT && event->lacks_shift)
		change->finding = FINDING_UNRESOLVED;
	if (change->finding == FINDING_CHANGED)
		change->verdict = verdict_of(change->excess);
	/* Any unresolved sample may belong to an absent symbol, which raises its upper bound. */
	for (enum side side = BEFORE; side < SIDES; side++)
		if (change->absent[side])
			change->cost[side] += event_unresolved_near(fit->pairing, event, change->symbol, side);
}

/* Many rounds make the slightest shift significant, which then must not pass for the cause of a far larger change. */
static void drop_minor_causes(const struct metric_change *time, struct event_change *event)
{
	double excess = 0;
	for (size_t i = 0; i < event->symbol_count; i++)
		excess += event->symbols[i].verdict == time->verdict ? event->symbols[i].excess : 0;
	if (excess / event->total[BEFORE] / (time->ratio - 1) >= LEAST_OF_CHANGE)
		return;
	for (struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++)
		if (at->verdict == time->verdict) {
			at->verdict = VERDICT_UNCHANGED;
			at->finding = FINDING_TOO_SMALL;
		}
}

/*
 * The total moved by more than sampling, its history or the named functions' shift explain, and enough of it has no
 * symbol to hold half of that. With their names, those samples might have shown a function that changed.
 */
static bool unresolved_may_hide_change(const struct event_fit *fit)
{
	const struct event_change *event = fit->event;
	if (!event->totals_compare || (fit->total && fabs(log(fit->total->adjusted)) < log1p(LEAST_HIDDEN_CHANGE)))
		return false;
	double periods[SIDES] = { event_sample_period(fit->pairing, event, BEFORE),
				  event_sample_period(fit->pairing, event, AFTER) };
	struct observation totals = observation_of(event->total, periods);
	double shift = fit->shift.inliers ? fit->shift.centre : 0;
	double size = fmin(fabs(totals.log_ratio), fabs(totals.log_ratio - shift));
	double unexplained = fabs(event->total[AFTER] / exp(shift) - event->total[BEFORE]);
	return size > fmax(log1p(LEAST_HIDDEN_CHANGE), 3 * sqrt(totals.sampling_variance)) &&
	       fmax(event->unresolved[BEFORE], event->unresolved[AFTER]) > unexplained / 2;
}

/* The total changed if its history says so, if the shift is real, or if the functions that changed bear it out. */
static void judge_total(const struct event_fit *fit)
{
	struct event_change *event = fit->event;
	double added = event->total[AFTER] - event->total[BEFORE], excess = 0;
	for (size_t i = 0; i < event->symbol_count; i++)
		if (event->symbols[i].verdict != VERDICT_UNCHANGED)
			excess += event->symbols[i].excess;
	bool by_functions =
		fabs(excess) > LEAST_SHARE * event->total[BEFORE] && excess * added > 0 && event->totals_compare;
	bool by_pairs =
		fit->hints->rounds && added / event->total[BEFORE] / (fit->hints->time->ratio - 1) >= LEAST_OF_CHANGE;
	if (fit->total && fit->total->verdict != VERDICT_UNCHANGED)
		event->verdict = fit->total->verdict;
	else if (by_functions || by_pairs || event->shift_is_real)
		event->verdict = verdict_of(added);
	if (by_functions || (event->verdict != VERDICT_UNCHANGED && !event->shift_is_real))
		event->finding = FINDING_CHANGED;
	else if (event->verdict == VERDICT_UNCHANGED && unresolved_may_hide_change(fit))
		event->finding = FINDING_UNRESOLVED;
}

static bool has_verdict(const struct metric_change *change)
{
	return change && change->verdict != VERDICT_UNCHANGED;
}

void event_judge(const struct hotspots *hotspots, const struct hotspot_hints *hints, const struct metric_change *total,
		 struct event_change *event)
{
	if (event->total[BEFORE] == 0 || event->total[AFTER] == 0)
		return;
	const struct pairing *pairing = &hotspots->pairing;
	bool is_changed = has_verdict(total) || has_verdict(hints->time);
	struct event_fit fit = {
		.pairing = pairing,
		.hints = hints,
		.total = total,
		.event = event,
		.is_steady = !is_changed && (total || (hints->time && hints->time->from_history)),
	};
	fit_shift(&fit);
	if (hints->rounds) {
		/* What the machine did, it did to both sides. */
		fit.shift.centre = 0;
		event_measure_round_errors(pairing, hints, event);
	}
	fit.doubts = doubts_gather(pairing, event, exp(fit.shift.centre), is_changed);
	judge_shift(&fit);
	for (size_t i = 0; i < event->symbol_count; i++)
		judge_symbol(&fit, &event->symbols[i]);
	event_find_moves(hotspots, event);
	if (hints->rounds)
		drop_minor_causes(hints->time, event);
	judge_total(&fit);
}
