/* source_functions.c: source_map_finish(), which finds the frames of both sides that are one function. */
#include "base/file.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/text.h"
#include "model/demangle.h"
#include "model/source/lambdas.h"
#include "model/source/likest_pairs.h"
#include "model/source/source_map.h"

/* One frame. Those of one side with the same name and first line are the same function. */
struct frame_entry {
	size_t name;
	enum side side;
	uint32_t first_line;
	const char *raw_name;
	struct frame_role *role;
};

/* A function as one side has it. */
struct side_function {
	size_t name, family; /* Those of one family may pair. It is the name without a lambda's number. */
	enum side side;
	uint32_t first_line;
	const char *raw_name, *file;
	uint64_t lead; /* Of `file`, in a vote for the majority. */
	uint32_t number, index;
	struct shape places; /* The lines, counted from the first, and the columns that have code. Each counts once. */
	struct shape bytes;  /* Of its machine code, if there is a choice of partners. */
};
struct side_functions VECTOR_OF(struct side_function);

static size_t number_of_name(struct names *names, void (*spell)(const char *, struct buffer *), const char *raw_name,
			     struct buffer *scratch)
{
	scratch->size = 0;
	spell(raw_name ?: "", scratch);
	return names_add(names, buffer_text(scratch));
}

/* Little but a lambda's number tells a template's instances apart, and that may pass to another. So they add up. */
static void spell_identity(const char *raw_name, struct buffer *out)
{
	(name_depends_on_lambda(raw_name) ? raw_name_family : raw_name_identity)(raw_name, out);
}

static int compare_entries(const void *left, const void *right)
{
	const struct frame_entry *a = left, *b = right;
	return COMPARE(a->name, b->name) ?: COMPARE(a->side, b->side) ?: COMPARE(a->first_line, b->first_line);
}

/* Sets each frame's function to an index into `out`. */
static void list_side_functions(struct source_map *map, struct side_functions *out)
{
	AUTO_NAMES names = { 0 };
	AUTO_BUFFER scratch = { 0 };
	AUTO_VECTOR VECTOR(struct frame_entry) entries = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			vector_for_each(frame, &symbol->code.frames)
				vector_push(&entries,
					    { .name = number_of_name(&names, spell_identity, frame->raw_name, &scratch),
					      .side = side,
					      .first_line = frame->first_line,
					      .raw_name = frame->raw_name,
					      .role = &symbol->roles[frame - symbol->code.frames.items] });
	vector_sort(&entries, compare_entries);
	vector_for_each(entry, &entries) {
		if (entry == entries.items || compare_entries(entry - 1, entry))
			vector_push(out, { .name = entry->name,
					   .family = lambda_is_numbered(entry->raw_name)
							     ? number_of_name(&names, raw_name_family, entry->raw_name,
									      &scratch)
							     : entry->name,
					   .side = entry->side,
					   .first_line = entry->first_line,
					   .raw_name = entry->raw_name,
					   .index = (uint32_t)out->count });
		entry->role->function = (uint32_t)out->count - 1;
	}
}

/* Compilers credit some instructions at a call's edges to the wrong frame, so the majority decides the file. */
static void add_place(struct side_functions *functions, const struct source_symbol *symbol, struct code_line source)
{
	struct side_function *function = &vector_items(functions)[symbol->roles[source.frame].function];
	if (!source.file)
		return;
	if (!function->lead)
		function->file = source.file;
	function->lead += function->file == source.file || text_equal(function->file, source.file) ? 1 : (uint64_t)-1;
	shape_add_once(&function->places,
		       hash_u64((uint64_t)(source.line - function->first_line) << 32 | source.column));
}

static void add_bytes(struct side_functions *functions, const struct source_symbol *symbol)
{
	const struct code *code = &symbol->code;
	for (size_t at = 0, next = 0; at < code->bytes.size; at++) {
		while (next < code->lines.count && code->lines.items[next].offset <= at)
			next++;
		uint32_t frame = next ? code->lines.items[next - 1].frame : 0;
		shape_add(&vector_items(functions)[symbol->roles[frame].function].bytes,
			  hash_u64(code->bytes.data[at]));
	}
}

/* Whether a side has two functions of one family. */
static bool has_namesakes(const struct side_functions *functions)
{
	/* Each function adds at most its name and its family to the numbered names. */
	AUTO_FREE bool *is_seen = xcalloc(2 * functions->count, SIDES * sizeof *is_seen);
	vector_for_each(function, functions) {
		bool *seen = &is_seen[function->family * SIDES + function->side];
		if (*seen)
			return true;
		*seen = true;
	}
	return false;
}

static void find_files_and_shapes(const struct source_map *map, struct side_functions *functions)
{
	bool needs_bytes = has_namesakes(functions);
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &map->symbols[side]) {
			vector_for_each(line, &symbol->code.lines)
				add_place(functions, symbol, *line);
			vector_for_each(frame, &symbol->code.frames)
				add_place(functions, symbol, code_call_of(frame));
			if (needs_bytes)
				add_bytes(functions, symbol);
		}
	}
}

static int compare_namesakes(const struct side_function *a, const struct side_function *b)
{
	return COMPARE(a->family, b->family) ?: strcmp(path_name(a->file ?: ""), path_name(b->file ?: ""));
}

static int compare_side_functions(const void *left, const void *right)
{
	const struct side_function *a = left, *b = right;
	return compare_namesakes(a, b) ?: COMPARE(a->side, b->side) ?: COMPARE(a->first_line, b->first_line) ?: COMPARE(a->name, b->name);
}

/* `other` is the same function on the other side, or NULL. */
static void add_function(struct source_map *map, struct side_function *one, struct side_function *other)
{
	struct source_function *function = vector_add(&map->functions);
	function->owner = NO_OWNER;
	for (struct side_function *version = one; version; version = version == one ? other : NULL) {
		version->number = (uint32_t)map->functions.count - 1;
		function->raw_name = version->raw_name;
		function->file[version->side] = version->file;
		function->first_line[version->side] = version->first_line;
		function->present[version->side] = true;
	}
}

/* Functions of one family and file, such as lambdas. */
struct side_lists {
	struct side_function *sides[SIDES];
	size_t counts[SIDES];
};

/* One that was rewritten pairs by its order if both sides have as many, and else by its line. */
static double likeness_of(const void *context, uint32_t earlier, uint32_t later)
{
	const struct side_lists *lists = context;
	const struct side_function *a = &lists->sides[BEFORE][earlier], *b = &lists->sides[AFTER][later];
	bool has_same_position =
		lists->counts[BEFORE] == lists->counts[AFTER] ? earlier == later : a->first_line == b->first_line;
	bool has_same_number = a->name == b->name && a->name != a->family;
	double likeness = shape_likeness(&a->places, &b->places);
	if (!has_same_position && !has_same_number && likeness < LEAST_LIKENESS)
		return 0;
	/* Bytes change with the choice of registers, so they count for little. */
	return likeness + shape_likeness(&a->bytes, &b->bytes) / 4 +
	       SAME_ORDER * (has_same_position + has_same_number / 4.0);
}

static void pair_within_file(struct source_map *map, struct side_function *first, struct side_function *end)
{
	struct side_function *later = first;
	while (later < end && later->side == BEFORE)
		later++;
	struct side_lists lists = { .sides = { first, later },
				    .counts = { (size_t)(later - first), (size_t)(end - later) } };
	AUTO_PARTNERS partners = likest_pairs_find(lists.counts, likeness_of, &lists);
	partners_fill_gaps(&partners, lists.counts);
	for (size_t i = 0; i < lists.counts[BEFORE]; i++)
		add_function(map, &first[i], partners.of[BEFORE][i] ? &later[partners.of[BEFORE][i] - 1] : NULL);
	for (size_t i = 0; i < lists.counts[AFTER]; i++)
		if (!partners.of[AFTER][i])
			add_function(map, &later[i], NULL);
}

/* A mangled name is one function's, wherever that moves. A plain one may be another file's static function. */
static bool is_one_function(const struct side_function *first, const struct side_function *end)
{
	return end - first == 2 && first[0].side != first[1].side &&
	       (!first[0].file || !first[1].file || text_after(first->raw_name ?: "", "_Z"));
}

static void pair_namesakes(struct source_map *map, struct side_function *first, struct side_function *end)
{
	size_t count = map->functions.count;
	if (is_one_function(first, end)) {
		add_function(map, first, first + 1);
		return;
	}
	for (struct side_function *next = first; first < end; first = next) {
		while (next < end && compare_namesakes(first, next) == 0)
			next++;
		pair_within_file(map, first, next);
	}
	for (size_t i = count; i < map->functions.count; i++)
		map->functions.items[i].has_namesake = map->functions.count - count > 1;
}

void source_map_finish(struct source_map *map)
{
	AUTO_VECTOR struct side_functions found = { 0 };
	list_side_functions(map, &found);
	if (!found.count)
		return;
	find_files_and_shapes(map, &found);
	vector_sort(&found, compare_side_functions);
	for (size_t first = 0, end = 0; first < found.count; first = end) {
		while (end < found.count && found.items[end].family == found.items[first].family)
			end++;
		pair_namesakes(map, found.items + first, found.items + end);
	}
	AUTO_FREE uint32_t *numbers = xcalloc(found.count + 1, sizeof *numbers);
	vector_for_each(function, &found)
		numbers[function->index] = function->number;
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			for (size_t frame = 0; frame < symbol->code.frames.count; frame++)
				symbol->roles[frame].function = numbers[symbol->roles[frame].function];
	source_map_update_owners(map);
}
