#include "model/source/source_map.h"

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "model/demangle.h"

struct error *source_map_add(struct source_map *map, enum side side, const struct profile_symbol *symbol,
			     uint32_t owner)
{
	AUTO_CODE code = { 0 };
	if (symbol->code.size)
		TRY(error_wrap(code_unpack(symbol->code, &code), "the code of %s", symbol->name));
	bool knows_inlining = code.frames.count;
	if (!knows_inlining)
		vector_push(&code.frames, { .raw_name = symbol->raw_name });
	vector_push(&map->symbols[side],
		    { .symbol = symbol,
		      .code = code,
		      .knows_inlining = knows_inlining,
		      .owner = owner,
		      .roles = arena_alloc(&map->arena, code.frames.count, sizeof(struct frame_role)) });
	code = (struct code){ 0 };
	return NULL;
}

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
	size_t name;
	enum side side;
	uint32_t first_line;
	const char *raw_name, *file;
	uint64_t lead; /* Of `file`, in a vote for the majority. */
	uint32_t number, index;
};
struct side_functions VECTOR_OF(struct side_function);

static size_t number_of_name(struct names *names, const char *raw_name, struct buffer *scratch)
{
	scratch->size = 0;
	raw_name_identity(raw_name ?: "", scratch);
	return names_add(names, buffer_text(scratch));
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
				vector_push(&entries, { .name = number_of_name(&names, frame->raw_name, &scratch),
							.side = side,
							.first_line = frame->first_line,
							.raw_name = frame->raw_name,
							.role = &symbol->roles[frame - symbol->code.frames.items] });
	vector_sort(&entries, compare_entries);
	vector_for_each(entry, &entries) {
		if (entry == entries.items || compare_entries(entry - 1, entry))
			vector_push(out, { .name = entry->name,
					   .side = entry->side,
					   .first_line = entry->first_line,
					   .raw_name = entry->raw_name,
					   .index = (uint32_t)out->count });
		entry->role->function = (uint32_t)out->count - 1;
	}
}

static void vote(struct side_function *function, const char *file)
{
	if (!file)
		return;
	if (!function->lead)
		function->file = file;
	function->lead += function->file == file || text_equal(function->file, file) ? 1 : (uint64_t)-1;
}

/* Compilers credit some instructions at a call's edges to the wrong frame, so the majority decides. */
static void find_files(const struct source_map *map, struct side_functions *functions)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &map->symbols[side]) {
			vector_for_each(line, &symbol->code.lines)
				vote(&vector_items(functions)[symbol->roles[line->frame].function], line->file);
			vector_for_each(frame, &symbol->code.frames)
				vote(&vector_items(functions)[symbol->roles[frame->caller].function], frame->call_file);
		}
	}
}

static int compare_namesakes(const struct side_function *a, const struct side_function *b)
{
	return COMPARE(a->name, b->name) ?: strcmp(path_name(a->file ?: ""), path_name(b->file ?: ""));
}

static int compare_side_functions(const void *left, const void *right)
{
	const struct side_function *a = left, *b = right;
	return compare_namesakes(a, b) ?: COMPARE(a->side, b->side) ?: COMPARE(a->first_line, b->first_line);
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

/* Lambdas, for one, share a name and a file. They pair in order if both sides have as many, and else by their line. */
static void pair_within_file(struct source_map *map, struct side_function *earlier, struct side_function *end)
{
	struct side_function *middle = earlier;
	while (middle < end && middle->side == BEFORE)
		middle++;
	bool in_order = middle - earlier == end - middle;
	for (struct side_function *later = middle; earlier < middle || later < end;) {
		int order = earlier == middle ? 1
			    : later == end    ? -1
			    : in_order	      ? 0
					      : COMPARE(earlier->first_line, later->first_line);
		if (order == 0)
			add_function(map, earlier++, later++);
		else
			add_function(map, order < 0 ? earlier++ : later++, NULL);
	}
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
	find_files(map, &found);
	vector_sort(&found, compare_side_functions);
	for (size_t first = 0, end = 0; first < found.count; first = end) {
		while (end < found.count && found.items[end].name == found.items[first].name)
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

void source_map_update_owners(struct source_map *map)
{
	for (enum side side = BEFORE; map->functions.count && side < SIDES; side++) {
		vector_for_each(symbol, &map->symbols[side]) {
			symbol->roles[0].owner = symbol->owner;
			for (size_t frame = 1; frame < symbol->code.frames.count; frame++) {
				uint32_t owner = vector_items(&map->functions)[symbol->roles[frame].function].owner;
				uint32_t caller = symbol->code.frames.items[frame].caller;
				symbol->roles[frame].owner = owner == NO_OWNER ? symbol->roles[caller].owner : owner;
			}
		}
	}
}

void source_map_clear(struct source_map *map)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &map->symbols[side])
			code_clear(&symbol->code);
		vector_clear(&map->symbols[side]);
	}
	vector_clear(&map->functions);
	arena_clear(&map->arena);
}

struct code_line source_of_hit(const struct source_symbol *symbol, const struct profile_hit *hit)
{
	return code_source_at(&symbol->code, hit->address - symbol->symbol->address);
}

bool source_symbol_has_owner(const struct source_symbol *symbol, uint32_t owner)
{
	for (size_t frame = 0; frame < symbol->code.frames.count; frame++)
		if (symbol->roles[frame].owner == owner)
			return true;
	return false;
}

struct source_knowledge source_knowledge_of(const struct source_map *map, enum side side, uint32_t owner)
{
	struct source_knowledge known = { 0 };
	vector_for_each(symbol, &map->symbols[side]) {
		if (!source_symbol_has_owner(symbol, owner))
			continue;
		known.has_symbol = true;
		known.has_code |= symbol->code.bytes.size != 0;
		known.has_lines |= symbol->code.lines.count != 0;
		known.knows_inlining |= symbol->knows_inlining;
	}
	return known;
}

bool *source_functions_of_owner(const struct source_map *map, uint32_t owner)
{
	bool *is_own = xcalloc(map->functions.count + 1, sizeof *is_own);
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			is_own[symbol->roles[0].function] |= symbol->owner == owner;
	return is_own;
}

const char *source_function_name(const struct source_function *function, struct arena *arena)
{
	const char *name = function->raw_name ? demangle(arena, function->raw_name) : "(unnamed)";
	enum side side = function->present[AFTER] ? AFTER : BEFORE;
	if (!function->has_namesake || !function->file[side])
		return name;
	return arena_printf(arena, "%s (%s:%" PRIu32 ")", name, path_name(function->file[side]),
			    function->first_line[side]);
}
