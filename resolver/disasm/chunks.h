/* chunks.h: cuts one or two versions of a giant function into short chunks that correspond, by bytes alone. */
#pragma once

#include "resolver/disasm/alignment.h"

enum { CHUNK_SIZE = 32 };

/* Either span may be empty. On each side, a chunk starts where the one before it ends. */
struct chunk {
	struct span before, after;
	enum change change; /* CHANGE_NONE where the bytes are equal, and otherwise unknown as yet. */
	bool is_shown;
	double cost_share; /* The greatest share, in percent, that it has of the function's cost. */
};
struct chunks VECTOR_OF(struct chunk);

/* Each appends to `out`. */

/* A single version of so many positions, as the `after` side. */
void chunks_cut(size_t length, struct chunks *out);
/* Pairs equal offsets. */
void chunks_pair_in_place(struct bytes before, struct bytes after, struct chunks *out);
/* Pairs equal code, although code was added or removed in front of it. */
void chunks_pair_shifted(struct bytes before, struct bytes after, struct chunks *out);
