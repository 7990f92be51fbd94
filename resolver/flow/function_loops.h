/* function_loops.h: the loops of one side of a function, over all of its symbols, with their cost. */
#pragma once

#include "model/source/likest_pairs.h"
#include "model/source/parts.h"
#include "resolver/flow/loops.h"

/* Copies of one source loop, such as a vectorised one and its remainder, are one. */
struct function_loop {
	const struct source_symbol *symbol;
	uint32_t parent;	 /* An earlier loop, or NO_LOOP. */
	uint32_t depth, number;	 /* From 1. The number is among its siblings. */
	uint32_t offset;	 /* Of its first instruction. */
	struct code_line source; /* Of the statement. Its file is NULL if that is unknown. */
	struct cost own, whole;
	/* Of its own instructions: their mnemonics, their constants, and their lines and columns within the loop. */
	struct shape mnemonics, constants, places;
};

/* Consecutive instructions that have the same innermost loop, or NO_LOOP. */
struct loop_stretch {
	uint64_t start, end;
	uint32_t loop;
};

/* A zeroed one is empty. */
struct function_loops {
	VECTOR(struct function_loop) list;
	VECTOR(struct loop_stretch) stretches;
	struct cost outside;
	bool is_guess; /* As in the flow graph. */
};

/* ERR_INPUT, with the reason, if the function's machine code cannot be followed. */
MUST_USE struct error *function_loops_find(const struct part_request *request, enum side side,
					   struct function_loops *out);
