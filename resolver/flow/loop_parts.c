#include "resolver/flow/loop_parts.h"

#include "base/file.h"
#include "base/text.h"
#include "resolver/flow/function_loops.h"

/* In the units of shape_likeness(): what it is worth that each of the later_lines fits. */
#define SAME_STATEMENT 0.6
#define SAME_CALL 0.3
#define OUTSIDE_NAME "(outside loops)"
enum { DEEPEST_NUMBER = 8 };

/* What became of the line of an earlier loop's statement, and of the line of the function itself that leads to it. */
struct later_lines {
	uint32_t statement, outermost;
};

struct loop_pair {
	const struct function_loop *loops[SIDES]; /* One may be NULL. */
};

struct loop_pairing {
	struct function_loops sides[SIDES];
	struct later_lines *later_lines; /* By earlier loop. */
	VECTOR(struct loop_pair) pairs;
};

static void loop_pairing_clear(struct loop_pairing *pairing)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_clear(&pairing->sides[side].list);
		vector_clear(&pairing->sides[side].stretches);
	}
	free(pairing->later_lines);
	vector_clear(&pairing->pairs);
}
#define AUTO_LOOP_PAIRING __attribute__((cleanup(loop_pairing_clear))) struct loop_pairing

static struct code_line outermost_line(const struct function_loop *loop)
{
	return code_outermost(&loop->symbol->code, loop->source);
}

static uint32_t function_of(const struct function_loop *loop)
{
	return loop->symbol->roles[loop->source.frame].function;
}

/* The code decides. A position tells equal loops apart, and pairs one that was rewritten or compiled differently. */
static double likeness_of(const void *context, uint32_t earlier, uint32_t later)
{
	const struct loop_pairing *pairing = context;
	const struct function_loops *sides = pairing->sides;
	const struct function_loop *a = &sides[BEFORE].list.items[earlier], *b = &sides[AFTER].list.items[later];
	bool has_same_number =
		sides[BEFORE].list.count == sides[AFTER].list.count && earlier == later && a->parent == b->parent;
	double by_shape = shape_likeness(&a->mnemonics, &b->mnemonics), least = LEAST_LIKENESS;
	double by_position = SAME_ORDER * has_same_number;
	if (a->source.file && b->source.file) {
		struct later_lines lines = pairing->later_lines[earlier];
		bool in_same_function = function_of(a) == function_of(b);
		by_shape = (in_same_function ? by_shape : by_shape / 2) + shape_likeness(&a->places, &b->places);
		least *= 2;
		by_position = by_position / 4 +
			      SAME_STATEMENT * (in_same_function && lines.statement == b->source.line) +
			      SAME_CALL * (lines.outermost == outermost_line(b).line);
	}
	if (by_position == 0 && by_shape < least)
		return 0;
	return by_shape + by_position + shape_likeness(&a->constants, &b->constants) / 4;
}

static struct partners pair_loops(const struct part_request *request, struct loop_pairing *pairing)
{
	const struct function_loops *before = &pairing->sides[BEFORE];
	AUTO_VECTOR struct line_moves moves = before->list.count ? line_moves_find(request) : (struct line_moves){ 0 };
	pairing->later_lines = xcalloc(before->list.count + 1, sizeof *pairing->later_lines);
	vector_for_each(loop, &before->list)
		pairing->later_lines[loop - before->list.items] = (struct later_lines){
			.statement = line_moved_to(&moves, loop->source),
			.outermost = line_moved_to(&moves, outermost_line(loop)),
		};
	return likest_pairs_find((size_t[]){ before->list.count, pairing->sides[AFTER].list.count }, likeness_of,
				 pairing);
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
static struct part part_of(const struct part_request *request, const struct loop_pairing *pairing,
			   const struct function_loop *const loops[SIDES], struct arena *arena)
{
	struct part part = { .function = NO_FUNCTION };
	const char *names[SIDES] = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!loops[side])
			continue;
		names[side] = name_of(request, &pairing->sides[side], loops[side], arena);
		part.present[side] = true;
		part.own[side] = loops[side]->own;
		part.whole[side] = loops[side]->whole;
		part.path = loops[side]->source.file;
		part.line = loops[side]->source.line;
	}
	part.name = names[AFTER] ?: arena_printf(arena, EARLIER_PREFIX "%s", names[BEFORE]);
	part.earlier_name = names[AFTER] && !text_equal(names[BEFORE], names[AFTER]) ? names[BEFORE] : NULL;
	return part;
}

static void add_pairs(const struct part_request *request, struct loop_pairing *pairing)
{
	const struct function_loops *before = &pairing->sides[BEFORE], *after = &pairing->sides[AFTER];
	AUTO_PARTNERS partners = pair_loops(request, pairing);
	for (size_t i = 0; i < after->list.count; i++) {
		uint32_t partner = partners.of[AFTER][i];
		vector_push(&pairing->pairs,
			    { { partner ? &before->list.items[partner - 1] : NULL, &after->list.items[i] } });
	}
	for (size_t i = 0; i < before->list.count; i++)
		if (!partners.of[BEFORE][i])
			vector_push(&pairing->pairs, { { &before->list.items[i], NULL } });
}

static struct error *find_pairs(const struct part_request *request, struct loop_pairing *out)
{
	TRY(function_loops_find(request, AFTER, &out->sides[AFTER]));
	TRY(function_loops_find(request, BEFORE, &out->sides[BEFORE]));
	add_pairs(request, out);
	return NULL;
}

struct error *parts_by_loop(const struct part_request *request, struct parts *out, bool *is_guess)
{
	AUTO_LOOP_PAIRING pairing = { 0 };
	const struct function_loops *before = &pairing.sides[BEFORE], *after = &pairing.sides[AFTER];
	TRY(find_pairs(request, &pairing));
	vector_for_each(pair, &pairing.pairs)
		vector_push(&out->list, part_of(request, &pairing, pair->loops, &out->arena));
	parts_add_rest(out, OUTSIDE_NAME, (struct cost[]){ before->outside, after->outside });
	parts_finish(out);
	*is_guess = before->is_guess || after->is_guess;
	return NULL;
}

/* NO_LOOP stands for the code outside all loops. */
static void add_addresses(const struct function_loops *loops, uint32_t wanted, struct address_ranges *out)
{
	vector_for_each(stretch, &loops->stretches) {
		uint32_t loop = stretch->loop;
		while (loop != NO_LOOP && loop > wanted)
			loop = loops->list.items[loop].parent;
		if (loop == wanted)
			address_ranges_add(out, stretch->start, stretch->end);
	}
}

struct error *loop_addresses_find(const struct part_request *request, const char *name,
				  struct address_ranges out[SIDES])
{
	AUTO_LOOP_PAIRING pairing = { 0 };
	AUTO_ARENA arena = { 0 };
	TRY(find_pairs(request, &pairing));
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct function_loops *loops = &pairing.sides[side];
		if (text_equal(name, OUTSIDE_NAME))
			add_addresses(loops, NO_LOOP, &out[side]);
		vector_for_each(pair, &pairing.pairs)
			if (pair->loops[side] && text_equal(name, part_of(request, &pairing, pair->loops, &arena).name))
				add_addresses(loops, (uint32_t)(pair->loops[side] - loops->list.items), &out[side]);
	}
	return NULL;
}
