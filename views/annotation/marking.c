#include "views/annotation/marking.h"

#include "base/text.h"
#include "resolver/flow/loop_parts.h"

/* An inlined function, or a line. */
struct source_part {
	struct part_request request;
	const bool *is_own;	 /* By function. Set if the part is what was not inlined. */
	uint32_t function;	 /* Or NO_FUNCTION. */
	const char *file;	 /* The end of its path. NULL for the code without a line. */
	uint32_t line;		 /* On the later side, unless there are no moves. */
	struct line_moves moves; /* Of the earlier side's lines. */
	bool is_earlier;
};

typedef bool source_test(const struct source_part *part, enum side side, const struct source_symbol *symbol,
			 struct code_line source);

static bool is_in_function(const struct source_part *part, enum side side UNUSED, const struct source_symbol *symbol,
			   struct code_line source)
{
	if (part->is_own)
		return part->is_own[symbol->roles[source.frame].function];
	for (uint32_t frame = source.frame; frame; frame = symbol->code.frames.items[frame].caller)
		if (symbol->roles[frame].function == part->function)
			return true;
	return false;
}

static bool path_ends_with(const char *path, const char *end)
{
	return path && text_ends_with(path, end) &&
	       (text_equal(path, end) || path[strlen(path) - strlen(end) - 1] == '/');
}

static bool is_at_line(const struct source_part *part, enum side side, const struct source_symbol *symbol,
		       struct code_line source)
{
	if (!part->file)
		return !source.file;
	for (;; source = code_call_of(&symbol->code.frames.items[source.frame])) {
		if (path_ends_with(source.file, part->file) &&
		    (side == AFTER || part->is_earlier ? source.line : line_moved_to(&part->moves, source)) ==
			    part->line)
			return true;
		if (!source.frame)
			return false;
	}
}

static void add_side(const struct source_part *part, source_test *belongs, enum side side, struct marking *out)
{
	vector_for_each(symbol, &part->request.map->symbols[side]) {
		const struct code *code = &symbol->code;
		uint64_t address = symbol->symbol->address;
		/* What comes before the first line has none. */
		for (size_t i = 0; i <= code->lines.count; i++) {
			struct code_line source = i ? code->lines.items[i - 1] : (struct code_line){ 0 };
			uint64_t end = i < code->lines.count ? code->lines.items[i].offset : symbol->symbol->size;
			if (symbol->roles[source.frame].owner == part->request.owner &&
			    belongs(part, side, symbol, source))
				address_ranges_add(&out->sides[side], address + source.offset, address + end);
		}
	}
}

static void find_inlined(const struct division *division, const char *name, struct marking *out)
{
	struct source_part wanted = { .request = division_part_request(division) };
	AUTO_FREE bool *is_own = source_functions_of_owner(&division->map, wanted.request.owner);
	vector_for_each(part, &division->parts.list) {
		if (!text_equal(part->name, name))
			continue;
		wanted.function = part->function;
		wanted.is_own = part->function == NO_FUNCTION ? is_own : NULL;
		for (enum side side = BEFORE; side < SIDES; side++)
			add_side(&wanted, is_in_function, side, out);
		return;
	}
}

/* A line that has no code on the later side is sought on the earlier. */
static struct error *find_line(const struct division *division, const char *name, struct marking *out)
{
	const char *earlier = text_after(name, EARLIER_PREFIX), *colon = strrchr(name, ':');
	int64_t line = 0;
	if (!text_equal(name, NO_LINE_NAME) &&
	    !(colon && text_to_i64(colon + 1, &line) && line == (uint32_t)line && line))
		return error_new(ERR_INPUT, "line: must be FILE:LINE, not \"%s\"", name);
	name = earlier ?: name;
	AUTO_FREE char *file = line ? xasprintf("%.*s", (int)(colon - name), name) : NULL;
	struct source_part wanted = { .request = division_part_request(division),
				      .file = file,
				      .line = (uint32_t)line };
	if (!earlier)
		add_side(&wanted, is_at_line, AFTER, out);
	wanted.is_earlier = !out->sides[AFTER].count;
	wanted.moves = line_moves_find(&wanted.request);
	add_side(&wanted, is_at_line, BEFORE, out);
	vector_clear(&wanted.moves);
	return NULL;
}

static struct error *find_block(const char *name, struct marking *out)
{
	const char *earlier = text_after(name, EARLIER_PREFIX);
	char *dash, *rest = NULL;
	uint64_t start = strtoull(earlier ?: name, &dash, 16), end = *dash == '-' ? strtoull(dash + 1, &rest, 16) : 0;
	if (end <= start || *rest)
		return error_new(ERR_INPUT, "block: must be START-END in hex, not \"%s\"", name);
	address_ranges_add(&out->sides[earlier ? BEFORE : AFTER], start, end);
	return NULL;
}

static uint64_t marked_samples(const struct division *division, const struct marking *marking,
			       const struct function_piece *piece)
{
	uint64_t samples = 0;
	for (enum side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; piece->symbols[side] && i < piece->symbols[side]->hit_count; i++) {
			const struct profile_hit *hit = &piece->symbols[side]->hits[i];
			if (address_ranges_have(&marking->sides[side], hit->address))
				samples += event_sum_cost(&division->event[side], hit->costs).samples;
		}
	return samples;
}

static void pick_marked_piece(const struct division *division, const struct marking *marking,
			      struct profile_pick picks[SIDES])
{
	struct function_piece best = { { picks[BEFORE].symbol, picks[AFTER].symbol } };
	if (marked_samples(division, marking, &best))
		return;
	AUTO_VECTOR struct function_pieces pieces = function_pieces_of(&division->pairing, division->function);
	vector_for_each(piece, &pieces)
		if (marked_samples(division, marking, piece) > marked_samples(division, marking, &best))
			best = *piece;
	for (enum side side = BEFORE; side < SIDES; side++)
		picks[side].symbol = division->has_side[side] ? best.symbols[side] : NULL;
}

static struct error *find_part(const struct function_request *request, enum division_kind kind, const char *name,
			       struct profile_pick picks[SIDES], struct marking *out)
{
	SCOPED(division) division = NULL;
	TRY(division_new(request, BY_INLINE, &division));
	TRY(division_fill(division));
	struct part_request parts = division_part_request(division);
	if (kind == BY_INLINE)
		find_inlined(division, name, out);
	else
		TRY(kind == BY_LINE ? find_line(division, name, out) : loop_addresses_find(&parts, name, out->sides));
	for (enum side side = BEFORE; side < SIDES; side++)
		address_ranges_sort(&out->sides[side]);
	pick_marked_piece(division, out, picks);
	return NULL;
}

struct error *marking_find(const struct function_request *request, const struct part_choice *choice,
			   struct profile_pick picks[SIDES], struct marking *out)
{
	size_t count = choice->block != NULL;
	for (enum division_kind kind = 0; kind < DIVISION_KINDS; kind++)
		count += choice->parts[kind] != NULL;
	if (count > 1)
		return error_new(ERR_INPUT, "inlined, line, loop and block: give only one of them");
	TRY(function_choose(request, picks));
	out->is_wanted = count;
	for (enum division_kind kind = 0; kind < DIVISION_KINDS; kind++)
		if (choice->parts[kind])
			return find_part(request, kind, choice->parts[kind], picks, out);
	return choice->block ? find_block(choice->block, out) : NULL;
}

void marking_apply(const struct marking *marking, enum side side, struct annotated_version *version)
{
	if (!marking->is_wanted || !version->listing)
		return;
	version->has_marks = true;
	vector_for_each(instruction, &version->listing->instructions) {
		if (instruction->omitted || !address_ranges_have(&marking->sides[side], instruction->address))
			continue;
		instruction->is_marked = true;
		version->marked_count++;
		cost_add(&version->marked_cost, instruction->costs[version->pick.event]);
	}
}

void marking_clear(struct marking *marking)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_clear(&marking->sides[side]);
}
