/* loop_parts.h: a function's cost by loop, as model/source/parts.h gives it by line. It needs no debug information. */
#pragma once

#include "model/address_ranges.h"
#include "model/source/parts.h"

/*
 * An instruction belongs to the innermost loop. `*is_guess` says that some indirect jump's targets had to be guessed.
 * ERR_INPUT, with the reason, if the machine code cannot be followed.
 */
MUST_USE struct error *parts_by_loop(const struct part_request *request, struct parts *out, bool *is_guess);
/* Adds the addresses of the part with that name, and of the loops within it, to each side's set. */
MUST_USE struct error *loop_addresses_find(const struct part_request *request, const char *name,
					   struct address_ranges out[SIDES]);
