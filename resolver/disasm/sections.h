/* sections.h: cuts one or two versions of a giant function into short sections that correspond, by bytes alone. */
#pragma once

#include "resolver/disasm/alignment.h"

enum { SECTION_SIZE = 32 };

/* Either span may be empty. On each side, a section starts where the one before it ends. */
struct section {
	struct span before, after;
	enum change change; /* CHANGE_NONE where the bytes are equal, and otherwise unknown as yet. */
	bool is_shown;
	double heat; /* The greatest share, in percent, that it has of the function's cost. */
};
struct sections VECTOR_OF(struct section);

/* Each appends to `out`. */

/* A single version of so many positions, as the `after` side. */
void sections_cut(size_t length, struct sections *out);
/* Pairs equal offsets. */
void sections_pair_in_place(struct bytes before, struct bytes after, struct sections *out);
/* Pairs equal code, although code was added or removed in front of it. */
void sections_pair_shifted(struct bytes before, struct bytes after, struct sections *out);
