#include "resolver/flow/loop_parts.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "resolver/flow/function_loops.h"

/* Two loops are the same one from this likeness on. */
#define LEAST_LIKENESS 0.35
/* Each loop is compared with so many on either side of its own place, which bounds the search. */
enum { NEIGHBOURS = 100, DEEPEST_NUMBER = 8 };

struct loop_pairing {
	struct function_loops sides[SIDES];
	uint32_t *partners[SIDES]; /* By loop: the other side's plus one, or 0. */
};

static void loop_pairing_clear(struct loop_pairing *pairing)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_clear(&pairing->sides[side].list);
		free(pairing->partners[side]);
	}
}

/* From 0 to 1. */
static double overlap(const uint16_t *a, const uint16_t *b)
{
	uint32_t common = 0, either = 0;
	for (size_t i = 0; i < SHAPE_BUCKETS; i++) {
		common += MIN(a[i], b[i]);
		either += MAX(a[i], b[i]);
	}
	return either ? (double)common / either : 0;
}

struct candidate {
	uint32_t loops[SIDES];
	double likeness;
};

/* Equal loops pair by their place among the others, and so does a rewritten one if no loop came or went. */
static double likeness_of(const struct loop_pairing *pairing, uint32_t earlier, uint32_t later)
{
	const struct function_loops *sides = pairing->sides;
	const struct function_loop *a = &sides[BEFORE].list.items[earlier], *b = &sides[AFTER].list.items[later];
	double distance = fabs((earlier + 0.5) / (double)sides[BEFORE].list.count -
			       (later + 0.5) / (double)sides[AFTER].list.count);
	bool has_same_place =
		sides[BEFORE].list.count == sides[AFTER].list.count && earlier == later && a->parent == b->parent;
	double by_code = overlap(a->mnemonics, b->mnemonics) + LEAST_LIKENESS * has_same_place - distance / 100;
	if (!a->statement || !b->statement)
		return by_code;
	bool in_same_function = a->statement >> 32 == b->statement >> 32;
	return (in_same_function ? by_code : by_code / 4) + overlap(a->lines, b->lines) / 2 +
	       (a->statement == b->statement) / 2.0;
}

static int compare_likest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(b->likeness, a->likeness) ?: memcmp(a->loops, b->loops, sizeof a->loops);
}

static void pair_loops(struct loop_pairing *pairing)
{
	size_t earlier_count = pairing->sides[BEFORE].list.count, later_count = pairing->sides[AFTER].list.count;
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	for (uint32_t earlier = 0; earlier < earlier_count; earlier++) {
		size_t middle = earlier * later_count / earlier_count, end = MIN(later_count, middle + NEIGHBOURS);
		for (uint32_t later = (uint32_t)(middle - MIN(middle, NEIGHBOURS)); later < end; later++) {
			double likeness = likeness_of(pairing, earlier, later);
			if (likeness >= LEAST_LIKENESS)
				vector_push(&candidates, { { earlier, later }, likeness });
		}
	}
	vector_sort(&candidates, compare_likest_first);
	pairing->partners[BEFORE] = xcalloc(earlier_count + 1, sizeof(uint32_t));
	pairing->partners[AFTER] = xcalloc(later_count + 1, sizeof(uint32_t));
	vector_for_each(pair, &candidates) {
		if (pairing->partners[BEFORE][pair->loops[BEFORE]] || pairing->partners[AFTER][pair->loops[AFTER]])
			continue;
		pairing->partners[BEFORE][pair->loops[BEFORE]] = pair->loops[AFTER] + 1;
		pairing->partners[AFTER][pair->loops[AFTER]] = pair->loops[BEFORE] + 1;
	}
}

/* "2.1" is the first loop within the second. */
static const char *number_of(const struct function_loops *loops, const struct function_loop *loop, struct arena *arena)
{
	const char *number = arena_printf(arena, "%" PRIu32, loop->number);
	for (size_t shown = 1; loop->parent != NO_LOOP; shown++) {
		if (shown == DEEPEST_NUMBER)
			return arena_printf(arena, "...%s", number);
		loop = &loops->list.items[loop->parent];
		number = arena_printf(arena, "%" PRIu32 ".%s", loop->number, number);
	}
	return number;
}

static const char *name_of(const struct part_request *request, const struct function_loops *loops,
			   const struct function_loop *loop, struct arena *arena)
{
	const char *symbol = loop->symbol->symbol->name;
	const char *place =
		loop->source.file ? arena_printf(arena, "%s:%" PRIu32, path_name(loop->source.file), loop->source.line)
				  : arena_printf(arena, "%s+0x%" PRIx32,
						 text_equal(symbol, request->name) ? "" : symbol, loop->offset);
	return arena_printf(arena, "loop %s at %s", number_of(loops, loop, arena), place);
}

/* One of the two may be NULL. */
static void add_part(const struct part_request *request, const struct loop_pairing *pairing,
		     const struct function_loop *loops[SIDES], struct parts *out)
{
	struct part part = { .function = NO_FUNCTION };
	const char *names[SIDES] = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!loops[side])
			continue;
		names[side] = name_of(request, &pairing->sides[side], loops[side], &out->arena);
		part.present[side] = true;
		part.own[side] = loops[side]->own;
		part.whole[side] = loops[side]->whole;
		part.path = loops[side]->source.file;
		part.line = loops[side]->source.line;
	}
	part.name = names[AFTER] ?: arena_printf(&out->arena, "earlier %s", names[BEFORE]);
	part.earlier_name = names[AFTER] && !text_equal(names[BEFORE], names[AFTER]) ? names[BEFORE] : NULL;
	vector_push(&out->list, part);
}

struct error *parts_by_loop(const struct part_request *request, struct parts *out, bool *is_guess)
{
	__attribute__((cleanup(loop_pairing_clear))) struct loop_pairing pairing = { 0 };
	struct function_loops *before = &pairing.sides[BEFORE], *after = &pairing.sides[AFTER];
	TRY(function_loops_find(request, AFTER, after));
	TRY(function_loops_find(request, BEFORE, before));
	pair_loops(&pairing);
	for (size_t i = 0; i < after->list.count; i++) {
		uint32_t partner = pairing.partners[AFTER][i];
		const struct function_loop *loops[] = { partner ? &before->list.items[partner - 1] : NULL,
							&after->list.items[i] };
		add_part(request, &pairing, loops, out);
	}
	for (size_t i = 0; i < before->list.count; i++)
		if (!pairing.partners[BEFORE][i])
			add_part(request, &pairing, (const struct function_loop *[]){ &before->list.items[i], NULL },
				 out);
	parts_add_rest(out, "(outside loops)", (struct cost[]){ before->outside, after->outside });
	parts_finish(out);
	*is_guess = before->is_guess || after->is_guess;
	return NULL;
}
