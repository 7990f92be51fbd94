/* explanation.h: turns a change between two programs into a comparison, with the function and line behind it. */
#pragma once

#include "bot/paired/rounds.h"
#include "views/comparison/result.h"

/*
 * If their time has changed, both are recorded in turn until a function explains that, or the time from `start` is up.
 * Without a perf that works, the comparison has a note in place of functions. The caller owns *out.
 */
MUST_USE struct error *explain_change(struct rounds *rounds, const struct program *const programs[SIDES], double start,
				      const struct paired_change *change, struct comparison **out);
