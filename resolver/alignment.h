/* alignment.h: which instructions of two versions of a function correspond. */
#pragma once

#include "resolver/listing.h"

/* One side is NULL for an instruction that was added or removed. */
struct aligned_row {
	const struct instruction *before, *after;
	bool same;
};
struct aligned_rows VECTOR_OF(struct aligned_row);

/* Appends rows that hold every instruction once, in order. */
void listings_align(const struct listing *before, const struct listing *after, struct aligned_rows *out);
