/* How far each function's cost varied from one earlier run to the next, beside the other functions of its test. */
#include <math.h>

#include "compare/events/event_change.h"
#include "compare/stats.h"

/* The scatter is taken from this quantile of the changes, so that a real change and its revert do not count. */
#define QUANTILE 0.7
#define NORMAL_SIZE_AT_QUANTILE 1.036

/* The functions of one side, in one event, over the earlier runs. */
struct cost_history {
	size_t runs;   /* Those that have the event, so far. */
	double *costs; /* By symbol of that side's profile, then by earlier profile. */
};

static const struct event_change *same_event(const struct hotspots *past, const struct event_change *event,
					     enum side side)
{
	for (const struct event_change *at = past->events; at < past->events + past->event_count; at++)
		if (at->paired->sums[AFTER].events[0] == event->paired->sums[side].events[0])
			return at->finding == FINDING_TOO_FEW_SAMPLES ? NULL : at;
	return NULL;
}

/* `past` compares an earlier profile with that side's. Dividing out each shift puts all runs on that side's scale. */
static void add_run(struct cost_history *history, size_t most_runs, const struct hotspots *past,
		    const struct event_change *event)
{
	const struct pairing *pairing = &past->pairing;
	AUTO_FREE double *costs = xcalloc(pairing->symbols.count + 1, sizeof *costs);
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++)
		costs[at->symbol - pairing->symbols.items] = at->cost[BEFORE] * at->shift;
	for (size_t i = 0; i < pairing->profiles[AFTER]->symbols.count; i++)
		history->costs[i * most_runs + history->runs] = costs[pairing->symbol_pairs[AFTER][i]];
	history->runs++;
}

/* It overwrites the costs. */
static double scatter_of(double *costs, size_t runs)
{
	size_t count = 0;
	for (size_t run = 1; run < runs; run++)
		if (costs[run - 1] > 0 && costs[run] > 0)
			costs[count++] = fabs(log(costs[run] / costs[run - 1]));
	if (count + 1 < LEAST_EARLIER_PROFILES)
		return 0;
	sort_numbers(costs, count);
	return costs[lrint(QUANTILE * (double)(count - 1))] / NORMAL_SIZE_AT_QUANTILE;
}

static void set_scatters(const struct pairing *pairing, enum side side, struct cost_history *history, size_t most_runs,
			 struct event_change *event)
{
	AUTO_FREE double *scatters = xcalloc(pairing->symbols.count + 1, sizeof *scatters);
	for (size_t i = 0; i < pairing->profiles[side]->symbols.count; i++)
		scatters[pairing->symbol_pairs[side][i]] = scatter_of(history->costs + i * most_runs, history->runs);
	for (struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++)
		if (scatters[at->symbol - pairing->symbols.items] > 0)
			at->own_scatter = scatters[at->symbol - pairing->symbols.items];
}

static void measure_side(struct hotspots *hotspots, enum side side, struct profile_list earlier)
{
	const struct profile *profile = hotspots->pairing.profiles[side];
	AUTO_ARENA arena = { 0 };
	struct cost_history *histories = arena_alloc(&arena, hotspots->event_count, sizeof *histories);
	for (size_t i = 0; i < hotspots->event_count; i++)
		histories[i].costs = arena_alloc(&arena, profile->symbols.count * earlier.count, sizeof(double));
	vector_for_each(other, &earlier) {
		SCOPED(hotspots) past = hotspots_compare(*other, profile, &(struct hotspot_hints){ 0 });
		for (size_t i = 0; i < hotspots->event_count; i++) {
			const struct event_change *event = same_event(past, &hotspots->events[i], side);
			if (event)
				add_run(&histories[i], earlier.count, past, event);
		}
	}
	for (size_t i = 0; i < hotspots->event_count; i++)
		set_scatters(&hotspots->pairing, side, &histories[i], earlier.count, &hotspots->events[i]);
}

/* One that is large enough to get a verdict. */
static bool has_vanished_function(const struct event_change *event)
{
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++)
		if ((at->absent[AFTER] || at->symbol->is_followed) &&
		    at->cost[BEFORE] >= LEAST_SHARE * event->total[BEFORE])
			return true;
	return false;
}

/* A function is followed back from the later profile or, if that lacks it, from the earlier. */
void hotspots_measure_scatter(struct hotspots *hotspots, struct profile_list earlier)
{
	if (earlier.count < LEAST_EARLIER_PROFILES)
		return;
	bool any_vanished = false;
	for (size_t i = 0; i < hotspots->event_count; i++)
		any_vanished |= has_vanished_function(&hotspots->events[i]);
	if (any_vanished)
		measure_side(hotspots, BEFORE, earlier);
	measure_side(hotspots, AFTER, earlier);
}
