/* alignment.h: which instructions of two versions of a function correspond. */
#pragma once

#include "resolver/disasm/listing.h"
#include "resolver/references/likeness.h"

enum change {
	CHANGE_UNKNOWN, /* The two sides were not compared here, or differ in what may be an address. */
	CHANGE_NONE,
	CHANGE_CHANGED,
	CHANGE_ADDED,
	CHANGE_REMOVED,
};

/* One side is NULL for an instruction that was added or removed. */
struct aligned_row {
	const struct instruction *before, *after;
	enum change change;
	size_t folded; /* If not 0, a caller has put it in the place of so many rows. */
};
struct aligned_rows VECTOR_OF(struct aligned_row);

/* Consecutive instructions of a listing. */
struct instructions {
	const struct instruction *items;
	size_t count;
};

/* From the index `first` to the listing's end. Empty for NULL. */
struct instructions instructions_from(const struct listing *listing, size_t first);

/* These give CHANGE_NONE, CHANGE_CHANGED or CHANGE_UNKNOWN. Joined, two parts make a whole. */
enum change change_join(enum change a, enum change b);
enum change change_of(enum likeness likeness);
enum change instruction_compare(const struct instruction *before, const struct instruction *after);

/* Both append rows that hold every instruction once, in order. The second compares nothing. */
void instructions_align(struct instructions before, struct instructions after, struct aligned_rows *out);
void instructions_side_by_side(struct instructions before, struct instructions after, struct aligned_rows *out);
