/*
 * excerpt.h: the listing of a function that is too large to disassemble whole.
 *
 * It has the function's start and end, the surroundings of its hottest instructions and, of two versions, the first
 * places where they differ. Each range in between is one `omitted` entry, which carries the range's cost.
 */
#pragma once

#include "resolver/disasm/alignment.h"

/* Fills an empty listing: with all its instructions if they are not too many, and else with an excerpt. */
void listing_add_all_or_excerpt(struct listing *listing);

/*
 * Fills two empty listings of LISTING_BYTES with excerpts that correspond, and appends their rows. Returns CHANGE_NONE
 * or CHANGE_CHANGED for the whole of the code, or CHANGE_UNKNOWN if it stopped comparing without a difference found.
 */
enum change excerpts_align(struct listing *before, struct listing *after, struct aligned_rows *out);
