/*
 * frame_functions.h: which frames of two profiles' call stacks are the same function.
 *
 * A frame whose symbol is listed is the function that model/pairing.h makes of that symbol, under the same name. The
 * others pair by model/functions/namesakes.h, as far as their names and source files allow. Unresolved frames are one
 * function for each binary.
 */
#pragma once

#include "model/pairing.h"

struct frame_function {
	const char *binary, *name; /* As in struct profile_frame. */
	const char *source_file;   /* Set only if another function on the stacks or in the pairing has the same name. */
	const struct paired_symbol *symbol; /* NULL if neither profile lists it. */
};

struct frame_functions {
	ARENA_LIST(struct frame_function) list;
	uint32_t *of_frame[SIDES]; /* For each of that profile's frames, an index into `list`. */
};

/* The result lives in the pairing's arena. */
struct frame_functions frame_functions_of(struct pairing *pairing);
