#include "views/annotation/division.h"

#include "base/text.h"
#include "compare/inside/part_verdict.h"
#include "model/functions/hidden_function.h"
#include "model/functions/name_query.h"
#include "model/source/inlining.h"
#include "resolver/flow/loop_parts.h"

enum { MOST_INLINING_NOTES = 5 };

const char *const division_kind_names[] = { [BY_INLINE] = "inline", [BY_LINE] = "line", [BY_LOOP] = "loop", NULL };

#define add_note(division, ...) vector_push(&(division)->notes, arena_printf(&(division)->pairing.arena, __VA_ARGS__))

/* The event is summed over its PMUs, unless the request names one of them. */
static struct error *choose_event(const struct function_request *request, struct profile_pick pick,
				  struct division *division)
{
	const struct profile *const *profiles = division->pairing.profiles;
	const char *name = request->event;
	AUTO_VECTOR struct event_sums sums = event_sums_of(pick.profile);
	vector_for_each(sum, &sums)
		for (size_t i = 0; !name && i < sum->count; i++)
			if (sum->events[i] == pick.event)
				name = event_sum_name(pick.profile, sum, &division->pairing.arena);
	TRY(event_sum_choose(profiles[AFTER], name, &division->event[AFTER]));
	division->event_name = event_sum_name(profiles[AFTER], &division->event[AFTER], &division->pairing.arena);
	return error_wrap(event_sum_choose(profiles[BEFORE], name, &division->event[BEFORE]), "the earlier side");
}

/* The side whose symbol was asked for. */
static enum side named_side(const char *name, const struct profile_pick picks[SIDES])
{
	if (!picks[BEFORE].symbol || !picks[AFTER].symbol)
		return picks[AFTER].symbol ? AFTER : BEFORE;
	AUTO_NAME_QUERY query = name_query_of(name ?: "");
	return name_query_fit(&query, picks[BEFORE].symbol) > name_query_fit(&query, picks[AFTER].symbol) ? BEFORE
													  : AFTER;
}

/* A symbol without a counterpart is picked beside another clone, whose cost must not pass for its own. */
static void choose_symbols(const struct function_request *request, const struct profile_pick picks[SIDES],
			   struct division *division)
{
	enum side side = named_side(request->symbol, picks);
	AUTO_VECTOR struct function_pieces pieces = function_pieces_of(&division->pairing, division->function);
	vector_for_each(piece, &pieces)
		if (piece->symbols[side] == picks[side].symbol)
			division->piece = *piece;
	division->name = piece_latest(&division->piece)->name;
	vector_for_each(folded, &division->function->pieces[!side])
		if (!division->piece.symbols[!side] && symbol_has_alias(*folded, picks[side].symbol->name))
			division->piece.symbols[!side] = *folded;
}

struct error *division_new(const struct function_request *request, enum division_kind kind, struct division **out)
{
	struct profile_pick picks[SIDES];
	TRY(function_choose(request, picks));
	SCOPED(division) division = NEW(struct division);
	*division =
		(struct division){ .kind = kind, .is_exact = request->is_exact, .has_side = { request->before, true } };
	struct pairing *pairing = &division->pairing;
	pairing_init(pairing, request->before ?: request->after, request->after);
	enum side side = picks[AFTER].symbol ? AFTER : BEFORE;
	division->function = pairing_function_of(pairing, side, picks[side].symbol);
	division->name = division->function->name;
	division->is_unknown[!side] = pick_is_hidden(picks, !side);
	if (request->is_exact)
		choose_symbols(request, picks, division);
	TRY(choose_event(request, picks[side], division));
	*out = TAKE(division);
	return NULL;
}

bool division_needs_code(const struct division *division, enum side side, size_t symbol)
{
	const struct pairing *pairing = &division->pairing;
	if (division->is_exact)
		return division->has_side[side] &&
		       &pairing->profiles[side]->symbols.items[symbol] == division->piece.symbols[side];
	const struct paired_symbol *paired = &pairing->symbols.items[pairing->symbol_pairs[side][symbol]];
	return division->has_side[side] &&
	       (paired == division->function || (paired->binary_index == division->function->binary_index &&
						 inlining_may_involve(pairing, division->event, paired)));
}

static struct error *map_symbols(struct division *division)
{
	const struct pairing *pairing = &division->pairing;
	for (enum side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; i < pairing->profiles[side]->symbols.count; i++)
			if (division_needs_code(division, side, i))
				TRY(source_map_add(&division->map, side, &pairing->profiles[side]->symbols.items[i],
						   (uint32_t)pairing->symbol_pairs[side][i]));
	source_map_finish(&division->map);
	return NULL;
}

/* The function is followed into its callers. What it inlines itself stays part of it, as addr2line would have it. */
static void follow_inlining(struct division *division, uint32_t owner)
{
	const struct paired_symbol *symbols = division->pairing.symbols.items;
	AUTO_VECTOR struct inlining_changes changes =
		inlining_changes_find(&division->pairing, division->event, &division->map);
	vector_for_each(change, &changes) {
		if (change->owner == owner)
			division->map.functions.items[change->function].owner = owner;
		if ((change->owner != owner && change->host != owner) || division->notes.count == MOST_INLINING_NOTES)
			continue;
		add_note(division, "The %s side inlines %s into %s. %s", side_name(change->side),
			 symbols[change->owner].name, symbols[change->host].name,
			 change->owner == owner ? "Its cost there is included."
						: "Its cost as a function of its own is not included.");
	}
	source_map_update_owners(&division->map);
}

static void note_other_symbol(struct division *division)
{
	const struct profile_symbol *earlier = division->piece.symbols[BEFORE];
	if (earlier && !text_equal(earlier->name, division->name))
		add_note(division, "The earlier side calls it %s.", earlier->name);
}

static void note_side(struct division *division, uint32_t owner, enum side side)
{
	struct source_knowledge known = source_knowledge_of(&division->map, side, owner);
	const char *subject = division->has_side[BEFORE]
				      ? arena_printf(&division->pairing.arena, "The %s profile", side_name(side))
				      : "The profile";
	if (division->is_unknown[side])
		add_note(division, "%s has unresolved samples in the function's binary, so its cost there is unknown.",
			 subject);
	else if (!known.has_symbol)
		add_note(division, "%s does not have the %s above its threshold.", subject,
			 division->is_exact ? "symbol" : "function");
	else if (!known.has_code)
		add_note(division, "%s lacks the function's machine code, so its cost is not divided.", subject);
	else if (!known.has_lines && division->kind != BY_LOOP)
		add_note(division, "%s has no source lines for the function. Build with -g, or divide it by loop.",
			 subject);
	else if (!known.knows_inlining && division->kind == BY_INLINE)
		add_note(division,
			 "%s has the function's lines, but not its inlined calls. Those need -g without -gsplit-dwarf.",
			 subject);
}

/* If only one side could be divided, all cost would seem to have moved into its parts. */
static bool sides_divide_alike(const struct division *division, uint32_t owner)
{
	struct source_knowledge before = source_knowledge_of(&division->map, BEFORE, owner);
	struct source_knowledge after = source_knowledge_of(&division->map, AFTER, owner);
	return before.has_code && after.has_code && !division->function->is_partly_folded &&
	       (division->kind == BY_LOOP ||
		(before.has_lines == after.has_lines && before.knows_inlining == after.knows_inlining));
}

static void find_change(struct division *division)
{
	const struct profile *const *profiles = division->pairing.profiles;
	struct hotspots *hotspots = hotspots_compare(profiles[BEFORE], profiles[AFTER], &(struct hotspot_hints){ 0 });
	division->hotspots = hotspots;
	const struct paired_symbol *function =
		&hotspots->pairing.symbols.items[division->function - division->pairing.symbols.items];
	for (const struct event_change *event = hotspots->events; event < hotspots->events + hotspots->event_count;
	     event++) {
		const struct event_sum *sum = &event->paired->sums[AFTER];
		if (sum->events[0] != division->event[AFTER].events[0] || sum->count != division->event[AFTER].count ||
		    !event->totals_compare)
			continue;
		division->event_change = event;
		for (size_t i = 0; i < event->symbol_count; i++)
			if (event->symbols[i].symbol == function)
				division->change = &event->symbols[i];
	}
}

struct part_request division_part_request(const struct division *division)
{
	return (struct part_request){ .map = &division->map,
				      .owner = (uint32_t)(division->function - division->pairing.symbols.items),
				      .name = division->name,
				      .event = division->event };
}

enum verdict division_verdict(const struct division *division, const struct part *part)
{
	return part_verdict(division->event_change, division->change, part->own, division->part_count);
}

struct error *division_fill(struct division *division)
{
	struct part_request request = division_part_request(division);
	uint32_t owner = request.owner;
	bool is_guess = false;
	TRY(map_symbols(division));
	if (division->is_exact)
		note_other_symbol(division);
	else
		follow_inlining(division, owner);
	if (division->kind == BY_INLINE)
		parts_by_inline(&request, &division->parts);
	else if (division->kind == BY_LINE)
		parts_by_line(&request, &division->parts);
	else
		TRY(parts_by_loop(&request, &division->parts, &is_guess));
	if (division->function->is_partly_folded)
		add_note(division, "Only one side folds it with identical code. There, the cost of all those functions "
				   "stands in the code of one.");
	if (is_guess)
		add_note(division, "An indirect jump has no known table. It is taken to lead to all code that nothing "
				   "else leads to.");
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(part, &division->parts.list)
			cost_add(&division->total[side], part->own[side]);
		/* It may have been found where it was inlined. */
		division->is_unknown[side] &= cost_is_zero(division->total[side]);
		if (division->has_side[side])
			note_side(division, owner, side);
	}
	division->part_count = division->parts.list.count;
	if (sides_divide_alike(division, owner))
		find_change(division);
	return NULL;
}

void division_free(struct division *division)
{
	if (!division)
		return;
	hotspots_free(division->hotspots);
	parts_clear(&division->parts);
	source_map_clear(&division->map);
	vector_clear(&division->notes);
	pairing_clear(&division->pairing);
	free(division);
}
