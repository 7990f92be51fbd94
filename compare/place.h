/* place.h: the part of a function that explains most of its change. */
#pragma once

#include "base/arena.h"

/* Each is NULL where no one part does, or where the debug information does not say. */
struct place {
	const char *inlined; /* A function that was inlined into it. */
	const char *line;    /* FILE:LINE, within that function if there is one. */
};

static inline struct place place_copy(struct arena *arena, struct place place)
{
	return (struct place){ .inlined = arena_text(arena, place.inlined), .line = arena_text(arena, place.line) };
}

/* ", in inlined hash at string.c:58", ", at string.c:58" or "". The caller has quoted both names as its medium needs.
 */
static inline const char *place_text(struct arena *arena, const char *inlined, const char *line)
{
	return arena_printf(arena, "%s%s%s%s%s", inlined || line ? "," : "", inlined ? " in inlined " : "",
			    inlined ?: "", line ? " at " : "", line ?: "");
}
