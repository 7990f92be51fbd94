/* pairing.h: which events, binaries and symbols of two profiles are the same ones. */
#pragma once

#include "model/profile.h"

enum side { BEFORE, AFTER, SIDES };

static inline const char *side_name(enum side side)
{
	return side == BEFORE ? "earlier" : "later";
}

struct paired_event {
	size_t index[SIDES];
};

/* Every `costs` below is indexed by that side's own events, and is NULL where the side has nothing. */

struct paired_binary {
	struct cost *unresolved[SIDES];
	const char *build_id[SIDES];
	bool same_build;
};

struct paired_symbol {
	const char *binary, *name; /* As the later profile has them, if it has. Clones are summed. */
	size_t binary_index;
	struct cost *costs[SIDES];
};

/* Refers to the profiles' strings. A zeroed pairing is empty. */
struct pairing {
	struct arena arena;
	const struct profile *profiles[SIDES];
	VECTOR(struct paired_event) events;
	/* The first gathers the binaries that only one side has, whose symbols pair by name alone. */
	VECTOR(struct paired_binary) binaries;
	VECTOR(struct paired_symbol) symbols;
	struct cost *unmapped[SIDES]; /* Unresolved, and possibly in any binary. */
};

void pairing_init(struct pairing *pairing, const struct profile *before, const struct profile *after);
void pairing_clear(struct pairing *pairing);
