/* places.c: inside_find_places(). */
#include <math.h>

#include "compare/inside/inside.h"
#include "model/source/file_names.h"
#include "model/source/parts.h"

/* A part explains a change if it makes up this much of it. Far more means that cost came from other parts. */
#define LEAST_EXPLAINED 0.6
#define MOST_EXPLAINED 1.6
/* And if it changed more than all the rest did, by so many standard deviations of the sampling. */
#define DEVIATIONS 3

struct changed_function {
	const struct event_change *event;
	const struct symbol_change *change;
	struct part_request request;
};

/* How much of the function's excess these costs make up. */
static double share_of(const struct changed_function *function, const struct cost costs[SIDES])
{
	const struct symbol_change *change = function->change;
	/* The excess of a function that dominates its test is not relative to the others. */
	double shift = change->excess == change->added ? 1 : change->shift;
	return ((double)costs[AFTER].period * function->event->scale[AFTER] / shift -
		(double)costs[BEFORE].period * function->event->scale[BEFORE]) /
	       change->excess;
}

static bool explains(const struct changed_function *function, const struct part *part)
{
	const struct symbol_change *change = function->change;
	double share = share_of(function, part->whole), variance = 0;
	for (enum side side = BEFORE; side < SIDES; side++)
		variance += change->cost[side] * change->sample_period[side];
	return share >= LEAST_EXPLAINED && share <= MOST_EXPLAINED &&
	       (2 * share - 1) * fabs(change->excess) > DEVIATIONS * sqrt(variance);
}

static uint64_t both_sides(const struct part *part)
{
	return part->whole[BEFORE].period + part->whole[AFTER].period;
}

/* Those that explain the change lie within each other, so the cheapest is the innermost. */
static const struct part *find_callee(const struct changed_function *function, const struct parts *parts)
{
	const struct part *best = NULL;
	vector_for_each(part, &parts->list) {
		if (part->function == NO_FUNCTION || (part->path && source_is_of_system(part->path)) ||
		    !explains(function, part))
			continue;
		/* Of two with equal costs, the outer has none of its own. */
		if (!best || both_sides(part) < both_sides(best) ||
		    (both_sides(part) == both_sides(best) &&
		     part->own[BEFORE].period + part->own[AFTER].period >
			     best->own[BEFORE].period + best->own[AFTER].period))
			best = part;
	}
	return best;
}

/* Within a callee that explains the change, half of the callee's is enough. */
static const char *find_line(const struct changed_function *function, const struct part *callee, struct arena *arena)
{
	AUTO_PARTS lines = { 0 };
	parts_by_line_of(&function->request, callee ? callee->function : NO_FUNCTION, &lines);
	const struct part *best = NULL;
	vector_for_each(line, &lines.list)
		if (line->path && (!best || share_of(function, line->own) > share_of(function, best->own)))
			best = line;
	if (!best)
		return NULL;
	bool is_enough = callee ? share_of(function, best->own) >= share_of(function, callee->whole) / 2
				: explains(function, best);
	return is_enough ? arena_text(arena, best->name) : NULL;
}

/* With lines on one side only, all cost would seem to have moved into them. */
static bool sides_have_lines_alike(const struct source_map *map, uint32_t owner)
{
	struct source_knowledge before = source_knowledge_of(map, BEFORE, owner);
	struct source_knowledge after = source_knowledge_of(map, AFTER, owner);
	return before.has_lines && after.has_lines && before.knows_inlining == after.knows_inlining;
}

void inside_find_places(struct hotspots *hotspots, const struct source_map *map)
{
	const struct event_change *event = hotspots->main_event;
	struct arena *arena = &hotspots->pairing.arena;
	for (struct symbol_change *change = event->symbols; change < event->symbols + event->symbol_count; change++) {
		uint32_t owner = (uint32_t)(change->symbol - hotspots->pairing.symbols.items);
		if (change->verdict == VERDICT_UNCHANGED || change->symbol->is_partly_folded ||
		    !sides_have_lines_alike(map, owner))
			continue;
		struct changed_function function = {
			.event = event,
			.change = change,
			.request = { .map = map,
				     .owner = owner,
				     .name = change->symbol->name,
				     .event = event->paired->sums },
		};
		AUTO_PARTS callees = { 0 };
		parts_by_inline(&function.request, &callees);
		const struct part *callee = find_callee(&function, &callees);
		change->place = (struct place){ .inlined = callee ? arena_text(arena, callee->name) : NULL,
						.line = find_line(&function, callee, arena) };
	}
}
