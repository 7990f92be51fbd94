#include "views/function_detail.h"

#include <math.h>

#include "base/json_stream.h"
#include "base/text.h"
#include "model/binary_choice.h"
#include "model/functions/function_pieces.h"
#include "model/functions/hidden_function.h"
#include "model/functions/known_functions.h"
#include "model/functions/name_query.h"
#include "model/stacks.h"

enum { MOST_CANDIDATES = 100 };

static const char *const side_keys[] = { [BEFORE] = "before", [AFTER] = "after" };
static const char *const match_names[] = {
	[MATCH_ONE] = "one", [MATCH_SEVERAL] = "several", [MATCH_SIMILAR] = "similar"
};

struct measured_side {
	const struct profile *profile; /* NULL if there is none with the event. */
	struct event_sum event;
	double scale; /* Makes up for missed samples, as a comparison does. */
	/* The profile's calls, with known functions for frames and the event as the only one. Empty without stacks. */
	struct profile stacks;
	double *inclusive; /* By known function. */
	double hidden;	   /* The chosen function's hidden_cost(). */
};

struct detail {
	struct pairing pairing;
	struct known_functions functions;
	struct measured_side sides[SIDES];
	enum coverage compared;
};

/* A function with its cost on each side, which is NaN where it is unknown. */
struct function_row {
	const struct known_function *function;
	double costs[SIDES];
};

struct function_rows VECTOR_OF(struct function_row);

static void detail_clear(struct detail *detail)
{
	pairing_clear(&detail->pairing);
}

static const struct measured_side *latest_side(const struct detail *detail)
{
	return &detail->sides[detail->sides[AFTER].profile ? AFTER : BEFORE];
}

static struct error *choose_sides(const struct function_request *request, struct detail *detail)
{
	const struct profile *profiles[SIDES] = { [BEFORE] = request->before, [AFTER] = request->after };
	const char *name = request->event;
	AUTO_ARENA arena = { 0 };
	SCOPED(error) first_error = NULL;
	for (int side = AFTER; side >= BEFORE; side--) {
		struct measured_side *own = &detail->sides[side];
		if (!profiles[side])
			continue;
		SCOPED(error) lacks_event = event_sum_choose(profiles[side], name, &own->event);
		if (lacks_event) {
			first_error = first_error ?: TAKE(lacks_event);
			continue;
		}
		double scale = event_sum_scale(profiles[side], &own->event);
		own->profile = profiles[side];
		own->scale = isnan(scale) ? 1 : scale;
		name = event_sum_name(own->profile, &own->event, &arena);
	}
	return latest_side(detail)->profile ? NULL : TAKE(first_error);
}

/* Only code that both sides' events cover is compared. For a function in other code, the side that covers it is left.
 */
static void choose_coverage(struct detail *detail, const struct known_function *function)
{
	struct measured_side *sides = detail->sides;
	detail->compared = COVERS_ALL;
	if (!sides[BEFORE].profile || !sides[AFTER].profile ||
	    sides[BEFORE].event.coverage == sides[AFTER].event.coverage)
		return;
	enum coverage common = sides[BEFORE].event.coverage & sides[AFTER].event.coverage;
	if (!function || common & coverage_of_binary(function->binary ?: ""))
		detail->compared = common;
	else
		sides[sides[BEFORE].event.coverage == common ? BEFORE : AFTER].profile = NULL;
}

static void merge_frames(struct detail *detail, enum side side)
{
	struct measured_side *own = &detail->sides[side];
	size_t count = own->profile ? own->profile->calls.count : 0;
	struct profile_call *calls = arena_alloc(&detail->pairing.arena, count, sizeof *calls);
	struct cost *costs = arena_alloc(&detail->pairing.arena, count, sizeof *costs);
	AUTO_FREE bool *is_compared = xcalloc(detail->functions.list.count + 1, sizeof *is_compared);
	for (size_t i = 0; i < detail->functions.list.count; i++)
		is_compared[i] = detail->compared & coverage_of_binary(detail->functions.list.items[i].binary ?: "");
	for (size_t i = 0; i < count; i++) {
		const struct profile_call *call = &own->profile->calls.items[i];
		uint32_t function = detail->functions.of_frame[side][call->frame];
		if (is_compared[function])
			costs[i] = event_sum_cost(&own->event, call->costs);
		calls[i] = (struct profile_call){ .caller = call->caller, .frame = function, .costs = &costs[i] };
	}
	own->stacks = (struct profile){ .frames.count = detail->functions.list.count,
					.calls = { .items = calls, .count = count } };
}

static uint32_t index_of(const struct detail *detail, const struct known_function *function)
{
	return (uint32_t)(function - detail->functions.list.items);
}

static double amount(const struct measured_side *side, struct cost cost)
{
	return rint(side->scale * (double)cost.period);
}

/* NaN if there are no costs, or no such side. */
static double listed_amount(const struct measured_side *side, const struct cost *costs)
{
	return side->profile && costs ? amount(side, event_sum_cost(&side->event, costs)) : NAN;
}

static double listed_cost(const struct detail *detail, enum side side, const struct known_function *function)
{
	return listed_amount(&detail->sides[side], function->listed ? function->listed->costs[side] : NULL);
}

static double most_left_out(const struct measured_side *side)
{
	return amount(side, event_sum_total(side->profile, &side->event, COVERS_ALL)) * side->profile->threshold / 100;
}

/* The cost without a function's name in that binary: of its own samples, or of the stacks that pass through it. */
static double unresolved_in(const struct detail *detail, enum side side, const char *binary)
{
	const struct measured_side *own = &detail->sides[side];
	double cost = rint(own->scale *
			   unresolved_in_binary(own->profile, &own->event, detail->sides[!side].profile, binary));
	vector_for_each(function, &detail->functions.list)
		if (!function->name && function->binary && binaries_are_same(function->binary, binary))
			cost = fmax(cost, own->inclusive[index_of(detail, function)]);
	return cost;
}

/* If the function is absent, the unresolved cost that may be its own. Else 0. */
static double hidden_cost(const struct detail *detail, enum side side, const struct known_function *function)
{
	const struct measured_side *own = &detail->sides[side];
	uint32_t index = index_of(detail, function);
	if (!own->profile || !isnan(listed_cost(detail, side, function)) || own->inclusive[index] > 0)
		return 0;
	double other = fmax(listed_cost(detail, !side, function), detail->sides[!side].inclusive[index]);
	double unresolved = unresolved_in(detail, side, function->binary);
	return unresolved_hides(unresolved, most_left_out(own), other) ? unresolved : 0;
}

/* Stacks that were stored without source files do not say which frames are those of a function with a namesake. */
static bool knows_calls(const struct detail *detail, enum side side, const struct known_function *function)
{
	const struct measured_side *own = &detail->sides[side];
	bool lacks_frames = listed_cost(detail, side, function) > 0 && !own->inclusive[index_of(detail, function)];
	return own->stacks.calls.count && !own->hidden && !lacks_frames;
}

/* By function. It takes over the list. */
static double *amounts_of(struct detail *detail, enum side side, struct frame_costs list)
{
	double *amounts = arena_alloc(&detail->pairing.arena, detail->functions.list.count, sizeof *amounts);
	vector_for_each(each, &list)
		amounts[each->frame] = amount(&detail->sides[side], each->cost);
	vector_clear(&list);
	return amounts;
}

static int compare_rows(const void *left, const void *right)
{
	const struct function_row *a = left, *b = right;
	return COMPARE(fmax(0, fmax(b->costs[BEFORE], b->costs[AFTER])),
		       fmax(0, fmax(a->costs[BEFORE], a->costs[AFTER])))
		       ?: COMPARE(a->function, b->function);
}

static void write_names(const struct known_function *function, struct buffer *out)
{
	stream_text(out, "binary", function->binary);
	stream_text(out, "name", function->name);
	stream_text(out, "qualified_name", function->qualified_name);
	if (function->source_file)
		stream_text(out, "source_file", function->source_file);
}

static void write_row(const struct function_row *row, struct buffer *out)
{
	stream_open(out, NULL, '{');
	write_names(row->function, out);
	for (enum side side = BEFORE; side < SIDES; side++)
		stream_number(out, side_keys[side], row->costs[side]);
	stream_close(out, '}');
}

static void write_rows(const char *key, const struct function_rows *rows, size_t most, struct buffer *out)
{
	stream_open(out, key, '[');
	for (size_t i = 0; i < rows->count && i < most; i++)
		write_row(&rows->items[i], out);
	stream_close(out, ']');
}

/* Costliest first. So that the sides compare, callees count only if each has stacks. */
static struct function_rows measure_candidates(const struct detail *detail, const struct function_candidates *found)
{
	bool with_callees = true;
	for (enum side side = BEFORE; side < SIDES; side++)
		with_callees &= !detail->sides[side].profile || detail->sides[side].stacks.calls.count;
	struct function_rows rows = { 0 };
	vector_for_each(function, &found->list) {
		struct function_row *row = vector_add(&rows);
		row->function = *function;
		for (enum side side = BEFORE; side < SIDES; side++) {
			row->costs[side] = listed_cost(detail, side, *function);
			if (with_callees && detail->sides[side].profile)
				row->costs[side] = fmax(row->costs[side],
							detail->sides[side].inclusive[index_of(detail, *function)]);
		}
	}
	vector_sort(&rows, compare_rows);
	for (size_t i = 0; i < rows.count && i < MOST_CANDIDATES; i++)
		for (enum side side = BEFORE; side < SIDES; side++)
			if (hidden_cost(detail, side, rows.items[i].function) > 0)
				rows.items[i].costs[side] = NAN;
	return rows;
}

/* A function is not its own neighbour, whether it calls itself or one of its clones. */
static void write_neighbours(struct detail *detail, const struct known_function *chosen, const char *key,
			     struct frame_costs (*find)(const struct profile *, size_t, uint32_t), struct buffer *out)
{
	double *amounts[SIDES] = { 0 };
	for (enum side side = BEFORE; chosen && side < SIDES; side++)
		if (knows_calls(detail, side, chosen))
			amounts[side] = amounts_of(detail, side,
						   find(&detail->sides[side].stacks, 0, index_of(detail, chosen)));
	AUTO_VECTOR struct function_rows rows = { 0 };
	vector_for_each(function, &detail->functions.list) {
		struct function_row row = { .function = function };
		for (enum side side = BEFORE; side < SIDES; side++)
			row.costs[side] = amounts[side] ? amounts[side][index_of(detail, function)] : NAN;
		if (function != chosen && (row.costs[BEFORE] > 0 || row.costs[AFTER] > 0))
			vector_push(&rows, row);
	}
	vector_sort(&rows, compare_rows);
	write_rows(key, &rows, SIZE_MAX, out);
}

static void write_pieces(struct detail *detail, const struct known_function *chosen, struct buffer *out)
{
	AUTO_VECTOR struct function_pieces pieces = { 0 };
	if (chosen && chosen->listed)
		pieces = function_pieces_of(&detail->pairing, chosen->listed);
	stream_open(out, "pieces", '[');
	vector_for_each(piece, &pieces) {
		const struct profile_symbol *latest = piece_latest(piece);
		struct known_function names = { .binary = chosen->binary,
						.name = latest->name,
						.qualified_name =
							qualified_name(&detail->pairing.arena, latest, latest->name) };
		struct function_row row = { .function = &names };
		for (enum side side = BEFORE; side < SIDES; side++)
			row.costs[side] = listed_amount(&detail->sides[side],
							piece->symbols[side] ? piece->symbols[side]->costs : NULL);
		write_row(&row, out);
	}
	stream_close(out, ']');
}

static void write_side(const struct detail *detail, enum side side, const struct known_function *function,
		       struct buffer *out)
{
	const struct measured_side *own = &detail->sides[side];
	if (!own->profile) {
		stream_value(out, side_keys[side], NULL);
		return;
	}
	bool has_calls = knows_calls(detail, side, function);
	double cost = listed_cost(detail, side, function);
	if (isnan(cost) && has_calls)
		cost = amount(own, stacks_self(&own->stacks, 0, index_of(detail, function)));
	stream_open(out, side_keys[side], '{');
	stream_number(out, "total", amount(own, event_sum_total(own->profile, &own->event, detail->compared)));
	stream_number(out, "at_most", most_left_out(own));
	if (own->hidden)
		stream_number(out, "unresolved", own->hidden);
	stream_number(out, "own", cost);
	stream_number(out, "inclusive", has_calls ? own->inclusive[index_of(detail, function)] : NAN);
	stream_close(out, '}');
}

/* Each sum, and then the events of its PMUs. The earlier profile adds only those that the later lacks. */
static void list_events(const struct function_request *request, struct arena *arena, struct strings *names)
{
	const struct profile *profiles[] = { request->after, request->before };
	for (size_t i = 0; i < COUNT_OF(profiles); i++) {
		if (!profiles[i])
			continue;
		AUTO_VECTOR struct event_sums sums = event_sums_of(profiles[i]);
		vector_for_each(sum, &sums) {
			const char *name = event_sum_name(profiles[i], sum, arena);
			struct event_sum later;
			SCOPED(error)
			is_new = i && request->after ? event_sum_choose(request->after, name, &later) : NULL;
			if (i && request->after && !is_new)
				continue;
			vector_push(names, name);
			for (size_t pmu = 0; sum->count > 1 && pmu < sum->count; pmu++)
				vector_push(names, profiles[i]->events.items[sum->events[pmu]].name);
		}
	}
}

static void write_events(struct detail *detail, const struct function_request *request, struct buffer *out)
{
	struct arena *arena = &detail->pairing.arena;
	const struct measured_side *side = latest_side(detail);
	const char *name = event_sum_name(side->profile, &side->event, arena);
	stream_text(out, "event", name);
	if (event_unit(name))
		stream_text(out, "unit", event_unit(name));
	AUTO_VECTOR struct event_sums sums = event_sums_of(side->profile);
	vector_for_each(sum, &sums)
		for (size_t i = 0; i < sum->count; i++)
			if (sum->events[i] == side->event.events[0])
				stream_text(out, "summed_event", event_sum_name(side->profile, sum, arena));
	AUTO_VECTOR struct strings names = { 0 };
	list_events(request, arena, &names);
	stream_texts(out, "events", names.items, names.count);
}

/* The name, binary and file are those of the comparison's row, where there is one. */
static void write_identity(const struct known_function *function, struct buffer *out)
{
	const struct paired_symbol *listed = function->listed;
	struct known_function as_compared = *function;
	as_compared.source_file = listed ? listed->source_file : function->source_file;
	write_names(&as_compared, out);
	if (listed && listed->aliases.count)
		stream_texts(out, "aliases", listed->aliases.items, listed->aliases.count);
}

struct error *function_detail_write(const struct function_request *request, struct buffer *out)
{
	__attribute__((cleanup(detail_clear))) struct detail detail = { 0 };
	TRY(choose_sides(request, &detail));
	const struct profile *latest = latest_side(&detail)->profile;
	pairing_init(&detail.pairing, detail.sides[BEFORE].profile ?: latest, latest);
	detail.functions = known_functions_of(&detail.pairing);
	struct function_candidates found =
		known_functions_find(&detail.functions, request->symbol ?: "", request->binary);
	if (!found.list.count)
		return error_new(ERR_NOT_FOUND, "%s is neither above the threshold nor on a call stack of %s",
				 request->symbol ?: "a function",
				 event_sum_name(latest, &latest_side(&detail)->event, &detail.pairing.arena));
	choose_coverage(&detail, found.chosen);
	for (enum side side = BEFORE; side < SIDES; side++) {
		merge_frames(&detail, side);
		detail.sides[side].inclusive =
			amounts_of(&detail, side, stacks_inclusive(&detail.sides[side].stacks, 0));
	}
	AUTO_VECTOR struct function_rows candidates = measure_candidates(&detail, &found);
	vector_clear(&found.list);
	const struct known_function *first = found.chosen ?: candidates.items[0].function;
	for (enum side side = BEFORE; side < SIDES; side++)
		detail.sides[side].hidden = hidden_cost(&detail, side, first);

	stream_open(out, NULL, '{');
	write_identity(first, out);
	stream_text(out, "match", match_names[found.match]);
	write_events(&detail, request, out);
	for (enum side side = BEFORE; side < SIDES; side++)
		write_side(&detail, side, first, out);
	write_pieces(&detail, found.chosen, out);
	write_neighbours(&detail, found.chosen, "callers", stacks_callers, out);
	write_neighbours(&detail, found.chosen, "callees", stacks_callees, out);
	write_rows("candidates", &candidates, MOST_CANDIDATES, out);
	stream_integer(out, "candidate_count", (int64_t)candidates.count);
	stream_close(out, '}');
	return NULL;
}
