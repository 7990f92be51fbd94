/* Each function is held against the others, since a machine's drift moves them all together. */
#include "compare/event_change.h"

#include <math.h>

#include "compare/shift.h"
#include "compare/stats.h"

/* For one event of one test. It is allowed twice: once split evenly among the symbols, once by their shares. */
#define FALSE_ALARM_RATE 0.01
#define ASSUMED_SAMPLES 4000 /* Where no side counted any: a second at perf's default rate. */
#define INSTRUCTION_DRIFT 0.03
#define DOMINANT_SHARE (2.0 / 3)
enum { WITNESS_SAMPLES = 10, CONVINCING_WITNESSES = 5 };

struct trial {
	const struct pairing *pairing;
	struct paired_event paired;
	struct event_change *event;
	double sample_period[SIDES]; /* The mean. 0 for measured times. */
	struct shift shift;
	double even_allowance, critical; /* One symbol's even part of the false alarms, and that in deviations. */
	double lone_drift, common_drift; /* How far the machine may move one function that is the whole test, or all. */
	bool whole;			 /* Neither recording ended early. */
	bool doubted;			 /* Other evidence says that nothing changed. */
};

static struct cost cost_of(const struct trial *trial, struct cost *const costs[SIDES], enum side side)
{
	return costs[side] ? costs[side][trial->paired.index[side]] : (struct cost){ 0 };
}

static void measure_totals(struct trial *trial)
{
	struct event_change *event = trial->event;
	double samples[SIDES];
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = trial->pairing->profiles[side];
		struct cost total = profile->events.items[trial->paired.index[side]].total;
		event->total[side] = (double)total.period;
		samples[side] = profile->origin == ORIGIN_PERF ? (double)total.samples : 0;
		vector_for_each(part, &profile->unresolved)
			event->unresolved[side] += (double)part->costs[trial->paired.index[side]].period;
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		/* A profile from LNT was most likely recorded as the other side was. */
		enum side known = samples[side] > 0 ? side : !side;
		if (trial->pairing->profiles[side]->origin != ORIGIN_XRAY)
			trial->sample_period[side] = samples[known] > 0 ? event->total[known] / samples[known]
									: event->total[side] / ASSUMED_SAMPLES;
	}
}

/* The period of one of the symbol's own samples, which differs from the mean when perf steers the frequency. */
static double sample_period_of(const struct trial *trial, const struct paired_symbol *symbol, enum side side)
{
	struct cost cost = cost_of(trial, symbol->costs, side);
	if (trial->pairing->profiles[side]->origin != ORIGIN_PERF || !cost.samples)
		return trial->sample_period[side];
	return fmax((double)cost.period / (double)cost.samples, trial->sample_period[side]);
}

/* The unresolved cost that may be this symbol's. */
static double hidden_cost(const struct trial *trial, const struct paired_symbol *symbol, enum side side)
{
	const struct paired_binary *binary = &trial->pairing->binaries.items[symbol->binary_index];
	return (double)cost_of(trial, binary->unresolved, side).period +
	       (double)cost_of(trial, trial->pairing->unmapped, side).period;
}

static void measure_symbol(const struct trial *trial, struct symbol_change *change)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		change->absent[side] = !change->symbol->costs[side];
		change->cost[side] = (double)cost_of(trial, change->symbol->costs, side).period;
		if (change->absent[side])
			change->cost[side] =
				trial->event->total[side] * trial->pairing->profiles[side]->threshold / 100;
	}
}

static bool as_witness(const struct trial *trial, const struct symbol_change *change, struct witness *witness)
{
	*witness = (struct witness){ 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		double period = sample_period_of(trial, change->symbol, side);
		if (change->absent[side] || change->cost[side] <= 0 || change->cost[side] < WITNESS_SAMPLES * period)
			return false;
		witness->sampling += period / change->cost[side];
	}
	witness->change = log(change->cost[AFTER] / change->cost[BEFORE]);
	return true;
}

static int compare_witnesses(const void *a, const void *b)
{
	return COMPARE(((const struct witness *)a)->sampling, ((const struct witness *)b)->sampling);
}

static void fit_shift(struct trial *trial)
{
	static const double least_scatter[] = {
		[EVENT_OTHER] = 0.08, [EVENT_CYCLES] = 0.02, [EVENT_TIME] = 0.02, [EVENT_INSTRUCTIONS] = 0.01
	};
	const struct event_change *event = trial->event;
	AUTO_FREE struct witness *witnesses = xcalloc(event->symbol_count + 1, sizeof *witnesses);
	size_t count = 0, tested = 0;
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++) {
		count += as_witness(trial, at, &witnesses[count]);
		tested += at->cost[BEFORE] >= LEAST_SHARE * event->total[BEFORE] ||
			  at->cost[AFTER] >= LEAST_SHARE * event->total[AFTER];
	}
	qsort(witnesses, count, sizeof *witnesses, compare_witnesses);
	trial->shift = shift_fit(witnesses, MIN(count, SHIFT_WITNESSES), least_scatter[event->kind]);
	trial->even_allowance = FALSE_ALARM_RATE / (double)MAX(tested, 1);
	trial->critical = normal_quantile(trial->even_allowance / 2);
}

/* The test's history knows its drift best, then its run time; without either, a shared machine is assumed. */
static void allow_for_drift(struct trial *trial, const struct hotspot_hints *hints)
{
	const struct metric_change *time = hints->time;
	double moved = trial->event->total[AFTER] - trial->event->total[BEFORE];
	enum event_kind kind = trial->event->kind;
	double known = kind < TIMED_KINDS && hints->total_noise[kind] > 0 ? log1p(hints->total_noise[kind]) : NAN;
	bool time_stood = time && time->from_history && time->verdict == VERDICT_UNCHANGED;
	if (time && time->verdict == verdict_of(moved))
		known = fmin(known, fabs(log(time->ratio)) / 2);
	if (isnan(known) && kind == EVENT_INSTRUCTIONS)
		known = INSTRUCTION_DRIFT;
	else if (hints->same_binary && !isnan(known))
		known = fmax(known, MACHINE_DRIFT);

	trial->doubted = time_stood || hints->same_binary;
	trial->common_drift = isnan(known) ? 2 * MACHINE_DRIFT : fmax(known, SMALLEST_CHANGE);
	trial->lone_drift = isnan(known) && !time_stood ? MACHINE_DRIFT : trial->common_drift;
}

static void judge_shift(struct trial *trial)
{
	struct event_change *event = trial->event;
	double centre = trial->shift.centre, variance = 1 / trial->shift.weight;
	/* Without witnesses, as when the program's binary is missing, the total has to speak. */
	if (!trial->shift.agreeing) {
		bool mostly_hidden = event->unresolved[BEFORE] > event->total[BEFORE] / 2 ||
				     event->unresolved[AFTER] > event->total[AFTER] / 2;
		centre = mostly_hidden ? log(event->total[AFTER] / event->total[BEFORE]) : 0;
		variance = trial->sample_period[BEFORE] / event->total[BEFORE] +
			   trial->sample_period[AFTER] / event->total[AFTER];
	}
	event->shift = exp(centre);
	bool is_clear = fabs(centre) > fmax(3 * sqrt(variance), SMALLEST_CHANGE);
	event->shift_is_real = is_clear && trial->whole && fabs(centre) > trial->common_drift;
	event->finding = !trial->whole ? FINDING_INCOMPLETE : is_clear ? FINDING_COMMON_SHIFT : FINDING_WITHIN_NOISE;
}

/* What the other functions say of the machine, drawn towards no drift as far as they are unsure. */
static struct shift shift_of_others(const struct trial *trial, const struct symbol_change *change)
{
	struct witness own;
	struct shift others = as_witness(trial, change, &own) ? shift_without(trial->shift, own) : trial->shift;
	double prior = trial->whole ? square(trial->critical / fmax(trial->lone_drift, MACHINE_DRIFT)) : 1e-3;
	if (others.agreeing < CONVINCING_WITNESSES) {
		others.centre *= others.weight / (others.weight + prior);
		others.weight += prior;
	}
	return others;
}

/* Of the relative difference between two costs whose mean is `mean`, in the earlier profile's terms. */
static double sampling_variance(const struct trial *trial, const struct symbol_change *change, double shift,
				double mean)
{
	double variance = (sample_period_of(trial, change->symbol, BEFORE) +
			   sample_period_of(trial, change->symbol, AFTER) / shift) /
			  mean;
	/* A function that is sampled rarely gains nothing from the program's regularity. */
	return variance * fmax(trial->shift.dispersion, fmin(1, 10 * variance));
}

static bool is_hidden_by_unresolved(const struct trial *trial, const struct symbol_change *change, double shift)
{
	enum side smaller = change->excess > 0 ? BEFORE : AFTER;
	double hidden[SIDES] = { hidden_cost(trial, change->symbol, BEFORE),
				 hidden_cost(trial, change->symbol, AFTER) / shift };
	return hidden[smaller] - (change->absent[smaller] ? 0 : hidden[!smaller]) > fabs(change->excess) / 2;
}

/* A function that is most of the test has few others to stand against, so its own cost is held against the drift. */
static bool dominates_and_moved(const struct trial *trial, const struct symbol_change *change,
				const struct shift *others)
{
	const struct event_change *event = trial->event;
	struct witness own;
	if (!trial->whole || !as_witness(trial, change, &own) ||
	    change->cost[BEFORE] + change->cost[AFTER] < DOMINANT_SHARE * (event->total[BEFORE] + event->total[AFTER]))
		return false;
	bool all_alone = others->weight < 1 / square(0.04);
	/* The count of a whole run's samples is nearly exact. */
	double least =
		fmax(all_alone ? trial->lone_drift : trial->common_drift, trial->critical * sqrt(own.sampling / 10));
	return fabs(own.change) > least && own.change * (event->total[AFTER] - event->total[BEFORE]) > 0;
}

static enum finding weigh_symbol(const struct trial *trial, const struct symbol_change *change,
				 const struct shift *others)
{
	const struct event_change *event = trial->event;
	double moved = change->cost[AFTER] - change->cost[BEFORE],
	       deviations = fabs(change->excess) / change->deviation;
	/* At its bound, an absent symbol says nothing about the direction. */
	if (change->absent[change->excess > 0 ? AFTER : BEFORE])
		return FINDING_TOO_SMALL;
	double share = change->cost[BEFORE] / event->total[BEFORE];
	if (!(erfc(deviations / M_SQRT2) < trial->even_allowance + FALSE_ALARM_RATE * share))
		return event->finding == FINDING_WITHIN_NOISE || fabs(moved) <= 2 * change->deviation
			       ? FINDING_WITHIN_NOISE
			       : event->finding;
	if (fabs(change->excess) < LEAST_SHARE * event->total[BEFORE])
		return FINDING_TOO_SMALL;
	/* It stood still while the others moved: believe in the machine's drift only on many witnesses' word. */
	bool stood_still = moved * change->excess <= 0 || fabs(moved) < 2 * change->deviation;
	if (stood_still && trial->whole && (event->shift_is_real || others->agreeing < CONVINCING_WITNESSES))
		return FINDING_WITHIN_NOISE;
	bool same_build = trial->pairing->binaries.items[change->symbol->binary_index].same_build;
	if (deviations < 1.25 * trial->critical && (same_build || trial->doubted))
		return same_build ? FINDING_SAME_BINARY : FINDING_WITHIN_NOISE;
	return FINDING_CHANGED;
}

static void set_excess(const struct trial *trial, struct symbol_change *change, double shift, double shift_variance)
{
	double before = change->cost[BEFORE], after = change->cost[AFTER] / shift, mean = (before + after) / 2;
	double spread =
		sqrt(sampling_variance(trial, change, shift, mean) + square(trial->shift.scatter) + shift_variance);
	change->excess = after - before;
	change->deviation = spread * mean;
	bool known = !change->absent[BEFORE] && !change->absent[AFTER] && before > 0 && after > 0;
	change->ratio = known ? after / before : NAN;
	double width = known ? exp(1.96 * spread * mean / sqrt(before * after)) : NAN;
	change->low = change->ratio / width;
	change->high = change->ratio * width;
}

static void judge_symbol(const struct trial *trial, struct symbol_change *change)
{
	struct shift others = shift_of_others(trial, change);
	double shift = exp(others.centre);
	set_excess(trial, change, shift, 1 / others.weight);
	change->finding = weigh_symbol(trial, change, &others);

	bool dominant = change->finding != FINDING_CHANGED && dominates_and_moved(trial, change, &others);
	if (dominant || trial->event->shift_is_real) {
		shift = 1;
		set_excess(trial, change, shift, 0);
	}
	if (dominant)
		change->finding = FINDING_CHANGED;
	if (change->finding == FINDING_CHANGED && is_hidden_by_unresolved(trial, change, shift))
		change->finding = FINDING_UNRESOLVED;
	if (change->finding == FINDING_CHANGED)
		change->verdict = verdict_of(change->excess);
	for (enum side side = BEFORE; side < SIDES; side++)
		if (change->absent[side])
			change->cost[side] += hidden_cost(trial, change->symbol, side);
}

void event_judge_symbols(struct pairing *pairing, struct paired_event paired, const struct hotspot_hints *hints,
			 struct event_change *event)
{
	struct trial trial = { .pairing = pairing, .paired = paired, .event = event };
	trial.whole = !pairing->profiles[BEFORE]->incomplete && !pairing->profiles[AFTER]->incomplete;
	event->name = pairing->profiles[AFTER]->events.items[paired.index[AFTER]].name;
	event->kind = event_kind(event->name);
	event->shift = 1;
	measure_totals(&trial);
	event->symbols = arena_alloc(&pairing->arena, pairing->symbols.count, sizeof *event->symbols);
	vector_for_each(symbol, &pairing->symbols) {
		if (!cost_of(&trial, symbol->costs, BEFORE).period && !cost_of(&trial, symbol->costs, AFTER).period)
			continue;
		struct symbol_change *change = &event->symbols[event->symbol_count++];
		*change = (struct symbol_change){
			.symbol = symbol, .ratio = NAN, .low = NAN, .high = NAN, .finding = FINDING_TOO_FEW_SAMPLES
		};
		measure_symbol(&trial, change);
	}
	if (event->total[BEFORE] == 0 || event->total[AFTER] == 0) {
		event->finding = FINDING_TOO_FEW_SAMPLES;
		return;
	}
	fit_shift(&trial);
	allow_for_drift(&trial, hints);
	judge_shift(&trial);
	for (size_t i = 0; i < event->symbol_count; i++)
		judge_symbol(&trial, &event->symbols[i]);
}
