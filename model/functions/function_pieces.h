/* function_pieces.h: the symbols that add up to one function of a pairing, such as its clones and cold parts. */
#pragma once

#include "model/pairing.h"

struct function_piece {
	const struct profile_symbol *symbols[SIDES]; /* NULL on a side that does not list it. */
};

struct function_pieces VECTOR_OF(struct function_piece);

/*
 * Each of the function's symbols once, beside its counterpart: the only one with the same code, else the one with the
 * same name, else the only one that is left. The later profile's come first, hottest first. The caller clears it.
 */
struct function_pieces function_pieces_of(const struct pairing *pairing, const struct paired_symbol *function);

/* The later symbol if there is one, and else the earlier. */
static inline const struct profile_symbol *piece_latest(const struct function_piece *piece)
{
	return piece->symbols[AFTER] ?: piece->symbols[BEFORE];
}

/* The piece whose cost in that event moved furthest in the direction in which their sum did. There must be one. */
const struct function_piece *pieces_most_changed(const struct function_pieces *pieces,
						 const struct paired_event *event);

/* In bytes, of the pieces that both sides list if there are any, so that sampling does not change it. 0 if unknown. */
void function_sizes(const struct pairing *pairing, const struct paired_symbol *function, uint64_t sizes[SIDES]);
