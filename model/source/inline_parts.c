/* inline_parts.c: parts_by_inline(). */
#include "model/source/parts.h"

struct inline_sums {
	const struct part_request *request;
	const bool *is_own;
	struct part *parts; /* By function, and then one for the owner's own. */
	size_t *last_frame; /* By part: the frame that last added to its whole cost, counted over all symbols from 1. */
	size_t frames_seen;
};

static size_t part_of(const struct inline_sums *sums, const struct source_symbol *symbol, uint32_t frame)
{
	uint32_t function = symbol->roles[frame].function;
	return sums->is_own[function] ? sums->request->map->functions.count : function;
}

/* A function that was inlined into itself counts once. */
static void add_frame(struct inline_sums *sums, enum side side, const struct source_symbol *symbol, uint32_t frame,
		      struct cost cost)
{
	cost_add(&sums->parts[part_of(sums, symbol, frame)].own[side], cost);
	sums->frames_seen++;
	for (; symbol->roles[frame].owner == sums->request->owner; frame = symbol->code.frames.items[frame].caller) {
		size_t part = part_of(sums, symbol, frame);
		if (sums->last_frame[part] != sums->frames_seen)
			cost_add(&sums->parts[part].whole[side], cost);
		sums->last_frame[part] = sums->frames_seen;
		if (!frame)
			break;
	}
}

static void add_symbol(struct inline_sums *sums, enum side side, const struct source_symbol *symbol)
{
	AUTO_FREE struct cost *costs = xcalloc(symbol->code.frames.count, sizeof *costs);
	for (size_t i = 0; i < symbol->symbol->hit_count; i++) {
		const struct profile_hit *hit = &symbol->symbol->hits[i];
		cost_add(&costs[source_of_hit(symbol, hit).frame],
			 event_sum_cost(&sums->request->event[side], hit->costs));
	}
	for (uint32_t frame = 0; frame < symbol->code.frames.count; frame++) {
		if (symbol->roles[frame].owner != sums->request->owner)
			continue;
		sums->parts[part_of(sums, symbol, frame)].present[side] = true;
		if (!cost_is_zero(costs[frame]))
			add_frame(sums, side, symbol, frame, costs[frame]);
	}
}

static void set_place(const struct source_function *function, struct part *part)
{
	enum side side = part->present[AFTER] ? AFTER : BEFORE;
	part->line = function->first_line[side];
	part->path = part->line ? function->file[side] : NULL;
}

void parts_by_inline(const struct part_request *request, struct parts *out)
{
	const struct source_map *map = request->map;
	size_t count = map->functions.count;
	AUTO_FREE bool *is_own = source_functions_of_owner(map, request->owner);
	AUTO_FREE struct part *parts = xcalloc(count + 1, sizeof *parts);
	AUTO_FREE size_t *last_frame = xcalloc(count + 1, sizeof *last_frame);
	struct inline_sums sums = { .request = request, .is_own = is_own, .parts = parts, .last_frame = last_frame };
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			add_symbol(&sums, side, symbol);
	for (size_t i = 0; i <= count; i++) {
		if (!last_frame[i])
			continue;
		parts[i].function = i < count ? (uint32_t)i : NO_FUNCTION;
		parts[i].name = i < count ? source_function_name(&map->functions.items[i], &out->arena) : request->name;
		if (i < count)
			set_place(&map->functions.items[i], &parts[i]);
		vector_push(&out->list, parts[i]);
	}
	parts_finish(out);
}
