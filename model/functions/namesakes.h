/*
 * namesakes.h: which symbols of one family, in two profiles, are the same function. A family is the symbols that have
 * one symbol_family() and are in one group of model/binary_groups.h.
 *
 * 1. On each side, the symbols with one symbol_function_name() and one source file are a function. A clone is local
 *    even if its original is not, so it joins the original wherever that is listed.
 * 2. Functions with the same name and source file pair. Source files count only if both sides know them, and
 *    model/functions/script_paths.h says which scripts are the same. But a number in a name may have passed to another
 *    function. So those with the same code pair first, and a line or a stamp is first moved as
 *    model/functions/moved_positions.h says. Statics with the same code that only the linker has numbered add up.
 * 3. What is left pairs where only one on each side has the same size, or the same column in a script. Only equal code
 *    pairs statics of different files.
 * 4. What is still left on both sides adds up, for each source file.
 *
 * Within one build, different names are different functions, and only equal ones pair.
 */
#pragma once

#include "model/binary_matching.h"
#include "model/profile.h"

struct namesake {
	enum side side;
	const struct profile_symbol *symbol;
	const struct profile_binary *binary; /* Or NULL. */
	size_t family;			     /* A small number. */

	/* The results. */
	size_t pair; /* Equal for all that are the same function. Numbered from 0, in the list's order. */
	const struct profile_symbol *original; /* What it is a clone of, if that is listed, and else the symbol. */
};

struct namesakes VECTOR_OF(struct namesake);

/* Returns the number of pairs. A function that only one side has counts as one too. */
size_t namesakes_pair(struct namesakes *all);
