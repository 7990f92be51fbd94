#include "views/comparison/events.h"

#include "compare/stats.h"
#include "model/functions/function_label.h"
#include "model/functions/function_pieces.h"

enum { FIRST_SYMBOLS = 5 };

/* Most of a test's symbols are in one binary, so consecutive ones share the copy of its path. */
struct binary_path {
	const char *original, *copy;
};

static const char *copy_binary_path(struct arena *arena, const char *path, struct binary_path *last)
{
	if (path != last->original)
		*last = (struct binary_path){ .original = path, .copy = arena_text(arena, path) };
	return last->copy;
}

static struct symbol_comparison build_symbol(struct arena *arena, const struct pairing *pairing,
					     const struct event_change *event, struct binary_path *last_path,
					     const struct symbol_change *change)
{
	enum side unlisted = change->absent[BEFORE] ? BEFORE : AFTER;
	const struct paired_symbol *with = change->moved_with;
	bool is_unknown = change->finding == FINDING_UNRESOLVED && change->absent[unlisted];
	uint64_t sizes[SIDES];
	function_sizes(pairing, change->symbol, sizes);
	return (struct symbol_comparison){
		.binary = copy_binary_path(arena, change->symbol->binary, last_path),
		.name = arena_text(arena, change->symbol->name),
		.source_file = arena_text(arena, change->symbol->source_file),
		.aliases = aliases_copy(arena, change->symbol->aliases),
		.size_before = sizes[BEFORE] ? (double)sizes[BEFORE] : NAN,
		.size_after = sizes[AFTER] ? (double)sizes[AFTER] : NAN,
		.before = change->absent[BEFORE] ? NAN : change->cost[BEFORE],
		.after = change->absent[AFTER] ? NAN : change->cost[AFTER],
		.verdict = change->verdict,
		.finding = change->finding,
		.ratio = reported_ratio(change->ratio),
		.low = reported_ratio(change->low),
		.high = reported_ratio(change->high),
		.part = is_unknown ? NAN : reported_ratio(change->added / event->total[BEFORE]),
		.shift = event->lacks_shift ? NAN : reported_ratio(change->shift),
		.code_is_known = code_is_known(change->symbol->code),
		.same_code = change->symbol->code == CODE_SAME,
		.at_most = change->absent[unlisted] ? floor(change->cost[unlisted]) : NAN,
		.moved_with = with ? arena_text(arena, function_label(arena, with->source_file, with->name,
								      (struct aliases){ 0 }))
				   : NULL,
		.cause = change->cause,
		.place = place_copy(arena, change->place),
	};
}

static struct pmu_comparison *pmu_named(struct arena *arena, struct event_comparison *event, const char *name)
{
	size_t length = event_pmu_length(name);
	vector_for_each(pmu, &event->pmus)
		if (strncmp(pmu->name, name, length + 1) == 0)
			return pmu;
	struct pmu_comparison *pmu = arena_list_add(&event->pmus);
	*pmu = (struct pmu_comparison){ .name = arena_text_n(arena, name, strlen(name)), .before = NAN, .after = NAN };
	return pmu;
}

static void add_pmus(struct arena *arena, const struct pairing *pairing, const struct event_change *change,
		     struct event_comparison *event)
{
	const struct event_sum *sums = change->paired->sums;
	if (sums[BEFORE].count == 1 && sums[AFTER].count == 1)
		return;
	arena_list_init(&event->pmus, arena, sums[BEFORE].count + sums[AFTER].count);
	for (int side = AFTER; side >= BEFORE; side--) {
		const struct profile *profile = pairing->profiles[side];
		for (const size_t *index = sums[side].events; index < sums[side].events + sums[side].count; index++) {
			struct pmu_comparison *pmu = pmu_named(arena, event, profile->events.items[*index].name);
			struct cost cost = event_total_in(profile, *index, change->paired->compared);
			*(side == BEFORE ? &pmu->before : &pmu->after) =
				rint((double)cost.period * change->scale[side]);
		}
	}
}

static struct event_comparison build_event(struct arena *arena, const struct hotspots *hotspots,
					   const struct event_change *change, bool all_symbols)
{
	struct event_comparison event = {
		.name = arena_text(arena, change->name),
		.unit = event_unit(change->name),
		.main = change == hotspots->main_event,
		.before = change->total[BEFORE],
		.after = change->total[AFTER],
		.ratio = reported_ratio(change->total[AFTER] / change->total[BEFORE]),
		.verdict = change->verdict,
		.finding = change->finding,
		.shift = change->lacks_shift ? NAN : reported_ratio(change->shift),
		.shift_is_real = change->shift_is_real,
		.unresolved_before = change->unresolved[BEFORE],
		.unresolved_after = change->unresolved[AFTER],
		.missed_before = rint(event_missed(change, BEFORE)),
		.missed_after = rint(event_missed(change, AFTER)),
	};
	add_pmus(arena, &hotspots->pairing, change, &event);
	/* The symbols with a verdict come first. */
	size_t count = all_symbols ? change->symbol_count : MIN(change->symbol_count, FIRST_SYMBOLS);
	while (count < change->symbol_count && change->symbols[count].verdict != VERDICT_UNCHANGED)
		count++;
	struct binary_path last_path = { 0 };
	arena_list_init(&event.symbols, arena, count);
	for (size_t i = 0; i < count; i++)
		*arena_list_add(&event.symbols) =
			build_symbol(arena, &hotspots->pairing, change, &last_path, &change->symbols[i]);
	return event;
}

struct event_comparisons event_comparisons_build(struct arena *arena, const struct hotspots *hotspots, bool all_symbols)
{
	struct event_comparisons events = { 0 };
	if (!hotspots)
		return events;
	arena_list_init(&events, arena, hotspots->event_count);
	for (size_t i = 0; i < hotspots->event_count; i++)
		*arena_list_add(&events) = build_event(arena, hotspots, &hotspots->events[i], all_symbols);
	return events;
}

struct culprit culprit_build(struct arena *arena, const struct test_change *change)
{
	struct culprit culprit = { 0 };
	hotspots_culprits(change->hotspots, change->verdict, &culprit, 1);
	culprit.binary = arena_text(arena, culprit.binary);
	culprit.name = arena_text(arena, culprit.name);
	culprit.source_file = arena_text(arena, culprit.source_file);
	culprit.aliases = aliases_copy(arena, culprit.aliases);
	culprit.event = arena_text(arena, culprit.event);
	culprit.place = place_copy(arena, culprit.place);
	return culprit;
}
