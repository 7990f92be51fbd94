#include "model/source/source_map.h"

#include "base/file.h"
#include "model/demangle.h"
#include "model/source/lambdas.h"

struct error *source_map_add(struct source_map *map, enum side side, const struct profile_symbol *symbol,
			     uint32_t owner)
{
	AUTO_CODE code = { 0 };
	if (symbol->code.size)
		TRY(error_wrap(code_unpack(symbol->code, &code), "the code of %s", symbol->name));
	lambdas_set_first_lines(&code);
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
	if (name_depends_on_lambda(function->raw_name)) {
		AUTO_BUFFER family = { 0 };
		raw_name_family(function->raw_name, &family);
		name = arena_text(arena, buffer_text(&family));
	}
	enum side side = function->present[AFTER] ? AFTER : BEFORE;
	bool is_lambda = lambda_is_unnamed(function->raw_name) || lambda_is_numbered(function->raw_name);
	if (!(function->has_namesake || is_lambda) || !function->file[side])
		return name;
	return arena_printf(arena, "%s (%s:%" PRIu32 ")", name, path_name(function->file[side]),
			    function->first_line[side]);
}
