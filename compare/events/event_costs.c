/* One event's costs in two profiles, made comparable: summed over PMUs, narrowed, and scaled for missed samples. */
#include <math.h>

#include "compare/events/event_change.h"

/* For profiles that do not count their samples: one second at perf's default rate. */
#define ASSUMED_SAMPLES 4000
enum { ENOUGH_SAMPLES = 10 };

static bool is_compared(const struct event_change *event, enum coverage code)
{
	return event->paired->compared & code;
}

static struct cost recorded(const struct event_change *event, const struct cost *costs, enum side side)
{
	return event_sum_cost(&event->paired->sums[side], costs);
}

static double scaled(const struct event_change *event, struct cost cost, enum side side)
{
	return rint((double)cost.period * event->scale[side]);
}

static struct cost recorded_total(const struct pairing *pairing, const struct event_change *event, enum side side)
{
	return event_sum_total(pairing->profiles[side], &event->paired->sums[side], event->paired->compared);
}

double event_sample_period(const struct pairing *pairing, const struct event_change *event, enum side side)
{
	if (pairing->profiles[side]->origin == ORIGIN_XRAY)
		return 0;
	/* LNT's profiles have no sample counts, so they are assumed to have the other side's period. */
	enum side known = pairing->profiles[side]->origin == ORIGIN_PERF ? side : !side;
	uint64_t samples = recorded_total(pairing, event, known).samples;
	return pairing->profiles[known]->origin == ORIGIN_PERF && samples ? event->total[known] / (double)samples
									  : event->total[side] / ASSUMED_SAMPLES;
}

bool symbol_is_well_sampled(const struct symbol_change *change)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		if (change->absent[side] || change->cost[side] <= 0 ||
		    change->cost[side] < ENOUGH_SAMPLES * change->sample_period[side])
			return false;
	return true;
}

double event_unresolved_near(const struct pairing *pairing, const struct event_change *event,
			     const struct paired_symbol *symbol, enum side side)
{
	struct cost cost = recorded(event, pairing->binaries.items[symbol->binary_index].unresolved[side], side);
	cost_add(&cost, recorded(event, pairing->unmapped[side], side));
	return scaled(event, cost, side);
}

bool symbol_may_lack_name(const struct pairing *pairing, const struct event_change *event,
			  const struct symbol_change *change)
{
	enum side lacks = change->absent[BEFORE] ? BEFORE : AFTER;
	if (!change->absent[lacks])
		return false;
	double gained = event_unresolved_near(pairing, event, change->symbol, lacks) -
			event_unresolved_near(pairing, event, change->symbol, !lacks);
	return gained > fmax(change->cost[!lacks] / 2, LEAST_SHARE * event->total[lacks]);
}

static void measure_totals(const struct pairing *pairing, struct event_change *event, enum side side)
{
	const struct profile *profile = pairing->profiles[side];
	double scale = event_sum_scale(profile, &event->paired->sums[side]);
	event->totals_compare &= !profile->incomplete && !isnan(scale);
	event->scale[side] = isnan(scale) ? 1 : scale;
	event->total[side] = scaled(event, recorded_total(pairing, event, side), side);
	vector_for_each(part, &profile->unresolved)
		if (is_compared(event, unresolved_coverage(profile, part)))
			event->unresolved[side] += scaled(event, recorded(event, part->costs, side), side);
}

static void measure_symbols(const struct pairing *pairing, struct event_change *event, enum side side)
{
	const struct profile *profile = pairing->profiles[side];
	double mean_period = event_sample_period(pairing, event, side);
	/* A profile leaves out the symbols below its threshold, so an absent one gets that upper bound as its cost. */
	struct cost whole = event_sum_total(profile, &event->paired->sums[side], COVERS_ALL);
	double most_left_out = scaled(event, whole, side) * profile->threshold / 100;
	for (struct symbol_change *change = event->symbols; change < event->symbols + event->symbol_count; change++) {
		struct cost cost = recorded(event, change->symbol->costs[side], side);
		change->absent[side] = !change->symbol->costs[side];
		change->cost[side] = change->absent[side] ? most_left_out : scaled(event, cost, side);
		/*
		 * When perf samples at a frequency it varies the period, so a symbol's own may be longer than the mean.
		 */
		bool has_own = profile->origin == ORIGIN_PERF && cost.samples;
		change->sample_period[side] =
			fmax(mean_period, has_own ? change->cost[side] / (double)cost.samples : 0);
	}
}

void event_measure(struct pairing *pairing, const struct paired_event *paired, struct event_change *event)
{
	*event = (struct event_change){
		.paired = paired,
		.name = event_sum_name(pairing->profiles[AFTER], &paired->sums[AFTER], &pairing->arena),
		.totals_compare = true,
		.shift = 1,
		.finding = FINDING_TOO_FEW_SAMPLES,
		.symbols = arena_alloc(&pairing->arena, pairing->symbols.count, sizeof *event->symbols),
	};
	event->kind = event_kind(event->name);
	vector_for_each(symbol, &pairing->symbols)
		if (is_compared(event, symbol->in_kernel ? COVERS_KERNEL : COVERS_USER) &&
		    (recorded(event, symbol->costs[BEFORE], BEFORE).period ||
		     recorded(event, symbol->costs[AFTER], AFTER).period))
			event->symbols[event->symbol_count++] = (struct symbol_change){
				.symbol = symbol,
				.ratio = NAN,
				.low = NAN,
				.high = NAN,
				.shift = 1,
				.finding = FINDING_TOO_FEW_SAMPLES,
			};
	for (enum side side = BEFORE; side < SIDES; side++)
		measure_totals(pairing, event, side);
	for (enum side side = BEFORE; side < SIDES; side++)
		measure_symbols(pairing, event, side);
}
