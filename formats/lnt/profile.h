/* profile.h: LNT's profiles, versions 1 and 2, as symbol totals. Version 1's pickle is read as data only. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* Past these, reading fails with ERR_LIMIT. */
enum {
	LNT_MAX_UNPACKED_BYTES = 64 << 20,
	LNT_MAX_COUNTERS = 256,
	LNT_MAX_COUNTER_NAME = 256,
	LNT_MAX_TEXT = 1 << 20, /* Bytes in a function's name or an instruction. */
	LNT_MAX_FUNCTIONS = 100000,
	LNT_MAX_INSTRUCTIONS = 2000000,
	LNT_MAX_VALUES = 8000000, /* Counters times the functions and the instructions that have a cost. */
};

/* Whether it starts as either version does. */
bool is_lnt_profile(struct bytes content);

/*
 * With hits and code. A set of aliases becomes one symbol, and what LNT left out is UNRESOLVED_DROPPED_BY_LNT. `name`
 * becomes the profile's `file`. The result does not point into `content`.
 */
MUST_USE struct error *lnt_profile_read(struct bytes content, const char *name, struct profile **out);
