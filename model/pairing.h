/* pairing.h: the events and functions of two profiles, side by side. model/binary_groups.h says which are the same. */
#pragma once

#include "model/binary_groups.h"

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
	bool needs_path; /* Only the path tells its binary from another of the profile. */
	struct cost *costs[SIDES];
};

/* Refers to the profiles' strings. A zeroed pairing is empty. */
struct pairing {
	struct arena arena;
	const struct profile *profiles[SIDES];
	VECTOR(struct paired_event) events;
	VECTOR(struct paired_binary) binaries; /* By group. */
	VECTOR(struct paired_symbol) symbols;
	size_t *symbol_pairs[SIDES];  /* For each of a profile's symbols, an index into `symbols`. */
	struct cost *unmapped[SIDES]; /* Unresolved, and possibly in any binary. */
};

void pairing_init(struct pairing *pairing, const struct profile *before, const struct profile *after);
void pairing_clear(struct pairing *pairing);

#define AUTO_PAIRING __attribute__((cleanup(pairing_clear))) struct pairing
