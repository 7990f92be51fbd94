/*
 * known_functions.h: every function of two profiles, whether it is listed or only on a call stack, and which of them a
 * name means. Unlike model/functions/function_choice.h, it never takes a part of a name for the whole, nor the hottest
 * of several.
 */
#pragma once

#include "model/functions/frame_functions.h"

struct known_function {
	const char *binary, *name, *source_file; /* As in struct frame_function. */
	const char *qualified_name;		 /* See model/functions/name_query.h. NULL if it is unresolved. */
	const struct paired_symbol *listed;	 /* NULL if neither profile lists it. */
	const struct profile_symbol *original;	 /* For one that is not listed, this has only its names and file. */
};

/* It lives in the pairing's arena. */
struct known_functions {
	const struct pairing *pairing;
	ARENA_LIST(struct known_function) list;
	uint32_t *of_frame[SIDES]; /* For each of that profile's frames, an index into `list`. */
};

struct known_functions known_functions_of(struct pairing *pairing);

enum function_match { MATCH_ONE, MATCH_SEVERAL, MATCH_SIMILAR };

struct function_candidates {
	enum function_match match;
	const struct known_function *chosen; /* For MATCH_ONE. */
	/*
	 * For MATCH_ONE, all of its name in any file or binary. For MATCH_SEVERAL, those that fit. For MATCH_SIMILAR,
	 * those that have the name elsewhere, in another spelling or as a part, and so possibly none.
	 */
	VECTOR(const struct known_function *) list;
};

/* `binary` is as for model/binary_choice.h, or NULL. The caller clears the list. */
struct function_candidates known_functions_find(const struct known_functions *all, const char *name,
						const char *binary);
