/* inlining.h: the functions that have a symbol of their own, and that one side inlines where the other calls them. */
#pragma once

#include "model/source/source_map.h"

/* The owners are indexes into a pairing's symbols. */
struct inlining_change {
	uint32_t function;
	uint32_t owner; /* Whose symbol the function is. */
	uint32_t host;	/* Into which it was inlined. */
	enum side side; /* That which inlines it there more often. */
	double share;	/* By how much its cost in the host differs, as a share of the profile. */
};
struct inlining_changes VECTOR_OF(struct inlining_change);

/* Whether the symbol's cost changed enough for it to be such a function or its host. Only then is its code needed. */
bool inlining_may_involve(const struct pairing *pairing, const struct event_sum event[SIDES],
			  const struct paired_symbol *symbol);

/*
 * The largest first. The map is of the pairing's symbols, and finished. A function that has a symbol in several
 * binaries becomes one for each in the map. `event` has a sum for each side. The caller clears the vector.
 */
struct inlining_changes inlining_changes_find(const struct pairing *pairing, const struct event_sum *event,
					      struct source_map *map);

/*
 * For each of the map's functions, whether it may be the symbol's own, or one that was inlined into it and has much of
 * its cost. This errs towards yes, as for a function without a name. The caller frees it.
 */
bool *inlining_main_functions(const struct source_map *map, const struct event_sum event[SIDES], enum side side,
			      const struct source_symbol *symbol);
