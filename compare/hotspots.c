#include "compare/hotspots.h"

#include <assert.h>
#include <math.h>

#include "compare/events/event_change.h"
#include "compare/inside/inside.h"
#include "compare/stats.h"
#include "model/remedies.h"

#define NOTABLE_UNRESOLVED 0.05
#define NOTABLE_MISSED 0.001

/*
 * A function did more or less work if its instruction count accounts for at least half of its time's log ratio. Both
 * lists of symbols are in the pairing's order.
 */
static void set_causes(struct event_change *time, const struct event_change *work)
{
	const struct symbol_change *counted = work->symbols, *end = counted + work->symbol_count;
	for (struct symbol_change *change = time->symbols; change < time->symbols + time->symbol_count; change++) {
		while (counted < end && counted->symbol < change->symbol)
			counted++;
		if (change->verdict == VERDICT_UNCHANGED || counted == end || counted->symbol != change->symbol ||
		    isnan(change->ratio) || isnan(counted->ratio))
			continue;
		bool by_work = log(counted->cost[AFTER] / counted->cost[BEFORE]) / log(change->ratio) >= 0.5;
		if (change->verdict == VERDICT_REGRESSED)
			change->cause = by_work ? CAUSE_MORE_WORK : CAUSE_SLOWER;
		else
			change->cause = by_work ? CAUSE_LESS_WORK : CAUSE_FASTER;
	}
}

enum rank { RANK_REGRESSED, RANK_IMPROVED, RANK_MOVED, RANK_UNCHANGED, RANK_UNRESOLVED };

static enum rank rank_of(const struct symbol_change *change)
{
	if (change->verdict != VERDICT_UNCHANGED)
		return change->verdict == VERDICT_REGRESSED ? RANK_REGRESSED : RANK_IMPROVED;
	if (change->finding == FINDING_MOVED)
		return RANK_MOVED;
	return change->finding == FINDING_UNRESOLVED ? RANK_UNRESOLVED : RANK_UNCHANGED;
}

/* Unchanged symbols are sorted by their z-scores, and the others by the size of their excess. */
static double size_within_rank(const struct symbol_change *change)
{
	if (rank_of(change) != RANK_UNCHANGED)
		return fabs(change->excess);
	return change->deviation > 0 ? change->excess / change->deviation : 0;
}

static int compare_likeliest_first(const void *a, const void *b)
{
	const struct symbol_change *x = a, *y = b;
	if (rank_of(x) != rank_of(y))
		return COMPARE(rank_of(x), rank_of(y));
	int order = COMPARE(size_within_rank(y), size_within_rank(x));
	return order ? order : COMPARE(x->symbol, y->symbol);
}

static struct event_change *first_of_kind(const struct hotspots *hotspots, enum event_kind kind)
{
	for (struct event_change *event = hotspots->events; event < hotspots->events + hotspots->event_count; event++)
		if (event->kind == kind && event->total[BEFORE] > 0 && event->total[AFTER] > 0)
			return event;
	return NULL;
}

static void note_unresolved(struct hotspots *hotspots, enum side side)
{
	const struct event_change *event = hotspots->main_event;
	const struct profile *profile = hotspots->pairing.profiles[side];
	if (!event || event->unresolved[side] <= NOTABLE_UNRESOLVED * event->total[side])
		return;
	const struct event_sum *sum = &event->paired->sums[side];
	const struct profile_unresolved *largest = NULL;
	vector_for_each(part, &profile->unresolved)
		if (event->paired->compared & unresolved_coverage(profile, part) &&
		    (!largest || event_sum_cost(sum, part->costs).period > event_sum_cost(sum, largest->costs).period))
			largest = part;
	assert(largest);
	/* LNT's format always leaves out small functions. There is no remedy, so only a large loss gets a note. */
	if (largest->reason == UNRESOLVED_DROPPED_BY_LNT && event->unresolved[side] < event->total[side] / 4)
		return;
	const char *binary = largest->binary == NO_BINARY ? "" : profile->binaries.items[largest->binary].path;
	hotspots_add_note(hotspots, "%.0f%% of the %s profile is unresolved (%s%s%s). %s",
			  100 * event->unresolved[side] / event->total[side], side_name(side),
			  unresolved_reason_name(largest->reason), *binary ? ": " : "", binary,
			  unresolved_remedy(profile, largest));
}

static void note_missed(struct hotspots *hotspots, enum side side)
{
	const struct event_change *event = hotspots->main_event;
	const struct profile *profile = hotspots->pairing.profiles[side];
	if (profile->lost)
		hotspots_add_note(hotspots, "The %s recording lost %" PRIu64 " samples.", side_name(side),
				  profile->lost);
	if (event && isnan(event_sum_scale(profile, &event->paired->sums[side])))
		hotspots_add_note(
			hotspots,
			"The %s recording was throttled for an unknown time, so only the functions' shares compare.",
			side_name(side));
	else if (event && event->scale[side] >= 1 + NOTABLE_MISSED)
		hotspots_add_note(hotspots,
				  "The %s costs are raised by %.1f%%, to make up for lost or throttled samples.",
				  side_name(side), 100 * (event->scale[side] - 1));
}

static void note_coverage(struct hotspots *hotspots, const struct paired_event *paired)
{
	const char *names[SIDES];
	if (paired->compared == COVERS_ALL)
		return;
	for (enum side side = BEFORE; side < SIDES; side++)
		names[side] =
			event_sum_name(hotspots->pairing.profiles[side], &paired->sums[side], &hotspots->pairing.arena);
	hotspots_add_note(hotspots,
			  "The earlier profile has %s and the later %s, so only the cost %s the kernel is compared.",
			  names[BEFORE], names[AFTER], paired->compared == COVERS_USER ? "outside" : "in");
}

static void note_side(struct hotspots *hotspots, enum side side)
{
	const struct profile *profile = hotspots->pairing.profiles[side];
	if (profile->incomplete)
		hotspots_add_note(hotspots, "The %s recording is incomplete, so only the functions' shares compare.",
				  side_name(side));
	note_missed(hotspots, side);
	note_unresolved(hotspots, side);
}

static void add_notes(struct hotspots *hotspots)
{
	const struct profile *const *profiles = hotspots->pairing.profiles;
	if (!hotspots->event_count && profiles[BEFORE]->events.count && profiles[AFTER]->events.count)
		hotspots_add_note(hotspots,
				  "The profiles have no event in common: the earlier has %s and the later %s.",
				  profiles[BEFORE]->events.items[0].name, profiles[AFTER]->events.items[0].name);
	vector_for_each(paired, &hotspots->pairing.events)
		note_coverage(hotspots, paired);
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!profiles[side]->events.count)
			hotspots_add_note(hotspots, "The %s profile is empty.", side_name(side));
		note_side(hotspots, side);
	}
}

static struct event_change *time_event(const struct hotspots *hotspots)
{
	return first_of_kind(hotspots, EVENT_CYCLES) ?: first_of_kind(hotspots, EVENT_TIME);
}

static void measure_events(struct hotspots *hotspots)
{
	for (size_t i = 0; i < hotspots->event_count; i++)
		event_measure(&hotspots->pairing, &hotspots->pairing.events.items[i], &hotspots->events[i]);
	hotspots->main_event = time_event(hotspots) ?: first_of_kind(hotspots, EVENT_INSTRUCTIONS);
	if (!hotspots->main_event && hotspots->event_count)
		hotspots->main_event = hotspots->events;
}

static void judge_events(struct hotspots *hotspots, const struct hotspot_hints *hints)
{
	hotspots_measure_scatter(hotspots, hints->earlier);
	for (struct event_change *event = hotspots->events; event < hotspots->events + hotspots->event_count; event++) {
		/* Histories follow the first event of each timed kind. */
		bool has_history = event->kind < TIMED_KINDS && event == first_of_kind(hotspots, event->kind);
		event_judge(hotspots, hints, has_history ? hints->totals[event->kind] : NULL, event);
	}
	struct event_change *time = time_event(hotspots);
	const struct event_change *work = first_of_kind(hotspots, EVENT_INSTRUCTIONS);
	if (time && work)
		set_causes(time, work);
	for (struct event_change *event = hotspots->events; event < hotspots->events + hotspots->event_count; event++)
		qsort(event->symbols, event->symbol_count, sizeof *event->symbols, compare_likeliest_first);
}

static struct error *map_code(const struct pairing *pairing, struct profile *const detailed[SIDES],
			      struct source_map *map)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile_symbol *symbols = detailed[side]->symbols.items;
		for (size_t i = 0; i < detailed[side]->symbols.count; i++)
			if (symbols[i].code.size)
				TRY(source_map_add(map, side, &symbols[i], (uint32_t)pairing->symbol_pairs[side][i]));
	}
	source_map_finish(map);
	return NULL;
}

struct hotspots *hotspots_compare(const struct profile *before, const struct profile *after,
				  const struct hotspot_hints *hints)
{
	struct hotspots *hotspots = NEW(struct hotspots);
	struct pairing *pairing = &hotspots->pairing;
	pairing_init(pairing, before, after);
	hotspots->event_count = pairing->events.count;
	hotspots->events = arena_alloc(&pairing->arena, hotspots->event_count, sizeof *hotspots->events);
	measure_events(hotspots);

	AUTO_SOURCE_MAP map = { 0 };
	bool has_code = hints->detailed[BEFORE] && hotspots->main_event;
	SCOPED(error) damage = has_code ? map_code(pairing, hints->detailed, &map) : NULL;
	if (damage)
		hotspots_add_note(hotspots, "Inlining is not followed: %s.", error_text(damage));
	else if (has_code && inside_follow_inlining(hotspots, &map))
		measure_events(hotspots);
	judge_events(hotspots, hints);
	if (has_code && !damage)
		inside_find_places(hotspots, &map);
	add_notes(hotspots);
	return hotspots;
}

void hotspots_free(struct hotspots *hotspots)
{
	if (!hotspots)
		return;
	pairing_clear(&hotspots->pairing);
	vector_clear(&hotspots->inlining);
	vector_clear(&hotspots->notes);
	free(hotspots);
}

bool hotspots_name_functions(const struct hotspots *hotspots)
{
	for (size_t i = 0; i < hotspots->event_count; i++)
		if (hotspots->events[i].symbol_count && rank_of(hotspots->events[i].symbols) <= RANK_MOVED)
			return true;
	return false;
}

const struct symbol_change *hotspots_culprit(const struct hotspots *hotspots, enum verdict verdict)
{
	const struct event_change *event = hotspots ? hotspots->main_event : NULL;
	for (size_t i = 0; event && verdict != VERDICT_UNCHANGED && i < event->symbol_count; i++)
		if (event->symbols[i].verdict == verdict)
			return &event->symbols[i];
	return NULL;
}

size_t hotspots_culprits(const struct hotspots *hotspots, enum verdict verdict, struct culprit *out, size_t most)
{
	const struct symbol_change *change = hotspots_culprit(hotspots, verdict);
	if (!change)
		return 0;
	const struct event_change *event = hotspots->main_event;
	size_t count = 0;
	for (; count < most && change < event->symbols + event->symbol_count && change->verdict == verdict; change++)
		out[count++] = (struct culprit){
			.binary = change->symbol->binary,
			.name = change->symbol->name,
			.source_file = change->symbol->source_file,
			.aliases = change->symbol->aliases,
			.event = event->name,
			.ratio = reported_ratio(change->ratio),
			.part = reported_ratio(change->added / event->total[BEFORE]),
			.code_is_known = code_is_known(change->symbol->code),
			.same_code = change->symbol->code == CODE_SAME,
			.place = change->place,
		};
	return count;
}
