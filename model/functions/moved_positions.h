/*
 * moved_positions.h: how far an edit has moved the functions of a script, or the stamps of an OCaml module. Where a
 * function's name holds its position, a neighbour may now have the name that it had.
 */
#pragma once

#include "base/vector.h"
#include "model/identity.h"

/* A function that has no namesake, and so is known on both sides. */
struct landmark {
	struct symbol_position before;
	long shift;
};
struct landmarks VECTOR_OF(struct landmark);

struct positions VECTOR_OF(struct symbol_position *);

/* Call it once, after adding them all. */
void landmarks_finish(struct landmarks *landmarks);
/*
 * For the namesakes of one family on each side. It sorts both lists, and sets each earlier line to where its function
 * most likely is now: by the landmarks around it, and by the shift that makes most of them meet a later one.
 */
void positions_move(const struct landmarks *landmarks, struct positions *before, struct positions *after);
