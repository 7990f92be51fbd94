/* likest_pairs.h: pairs the loops or functions of two versions by what they look like, the likest first. */
#pragma once

#include "model/pairing.h"

enum { SHAPE_BUCKETS = 64 };

/* How many of some things have each hash. A zeroed one is empty. */
struct shape {
	uint16_t counts[SHAPE_BUCKETS];
};

void shape_add(struct shape *shape, uint32_t hash);
/* For a shape that says only which hashes there are. */
void shape_add_once(struct shape *shape, uint32_t hash);
/*
 * From 0 to 2. Code of one kind has much in common anyway, so it rises steeply towards equal shapes: those outweigh
 * an equal position, which an edit above them easily gives to other code.
 */
double shape_likeness(const struct shape *a, const struct shape *b);

/* In the units of shape_likeness(): what an equal place in the lists is worth, and the least to pair without one. */
#define SAME_ORDER 0.3
#define LEAST_LIKENESS 0.6

/* Takes an index into each side's list. The two may pair only if it is positive. */
typedef double likeness_fn(const void *context, uint32_t earlier, uint32_t later);

/* By side and index: the other side's index plus one, or 0. */
struct partners {
	uint32_t *of[SIDES];
};

/* The lists are in the order of the source, by which equally alike things pair. The caller clears the result. */
struct partners likest_pairs_find(const size_t counts[SIDES], likeness_fn *likeness_of, const void *context);
/* Where both sides have equally many unpaired things between the same two pairs, those pair by their order. */
void partners_fill_gaps(struct partners *partners, const size_t counts[SIDES]);
void partners_clear(struct partners *partners);
#define AUTO_PARTNERS __attribute__((cleanup(partners_clear))) struct partners
