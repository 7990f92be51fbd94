/*
 * source_map.h: some symbols of one or two profiles, with the source functions that their code comes from. A function
 * has one number, wherever it was inlined and on both sides.
 *
 * Each frame has an owner, a number of the caller's choosing, to which its cost is credited. That is its symbol's
 * owner, unless it lies in an inlined function that has been given an owner of its own.
 */
#pragma once

#include "model/code.h"
#include "model/pairing.h"

#define NO_OWNER UINT32_MAX
#define NO_FUNCTION UINT32_MAX

struct source_function {
	const char *raw_name;	    /* Or NULL. */
	const char *file[SIDES];    /* Where most of its code comes from, or NULL. */
	uint32_t first_line[SIDES]; /* Or 0. */
	bool present[SIDES];
	bool has_namesake;
	uint32_t owner; /* Or NO_OWNER. */
};

struct frame_role {
	uint32_t function, owner;
};

struct source_symbol {
	const struct profile_symbol *symbol;
	struct code code;    /* It always has frame 0. */
	bool knows_inlining; /* The debug information describes the function. */
	uint32_t owner;
	struct frame_role *roles; /* By frame. */
};

/* It points into the profiles. A zeroed map is empty. */
struct source_map {
	struct arena arena;
	VECTOR(struct source_symbol) symbols[SIDES];
	VECTOR(struct source_function) functions;
};

/* ERR_INPUT if the symbol's code is damaged. It may have none. */
MUST_USE struct error *source_map_add(struct source_map *map, enum side side, const struct profile_symbol *symbol,
				      uint32_t owner);
/* Call it once, after adding the symbols. It numbers the functions and sets the frames' owners. */
void source_map_finish(struct source_map *map);
/* Call it after changing any function's owner. */
void source_map_update_owners(struct source_map *map);
void source_map_clear(struct source_map *map);
#define AUTO_SOURCE_MAP __attribute__((cleanup(source_map_clear))) struct source_map

/* Where a sampled instruction comes from. Without debug information, that is frame 0 and no line. */
struct code_line source_of_hit(const struct source_symbol *symbol, const struct profile_hit *hit);
bool source_symbol_has_owner(const struct source_symbol *symbol, uint32_t owner);

/* What holds for at least one of the symbols in which an owner has a frame. */
struct source_knowledge {
	bool has_symbol, has_code, has_lines, knows_inlining;
};
struct source_knowledge source_knowledge_of(const struct source_map *map, enum side side, uint32_t owner);

/* For each function, whether one of the owner's symbols is that function. The caller frees it. */
bool *source_functions_of_owner(const struct source_map *map, uint32_t owner);
/* Demangled. Lambdas, and several that have one name, are told apart by their file and line. */
const char *source_function_name(const struct source_function *function, struct arena *arena);
