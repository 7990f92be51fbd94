/* marking.h: which of a function's instructions belong to one of its parts. */
#pragma once

#include "model/address_ranges.h"
#include "resolver/disasm/annotation.h"
#include "views/annotation/division.h"

/* At most one is set. "earlier " before a line, a loop or a block means that of the earlier side alone. */
struct part_choice {
	const char *parts[DIVISION_KINDS]; /* A part's name. What lies within that part belongs to it too. */
	const char *block;		   /* START-END in hex, without the end. */
};

/* A zeroed one marks nothing. */
struct marking {
	bool is_wanted;
	struct address_ranges sides[SIDES];
};

/*
 * As function_choose(), but if the part was sampled only in another of the function's clones or cold parts, it picks
 * that. A part that does not exist has no instructions. The profiles need their hits and code.
 */
MUST_USE struct error *marking_find(const struct function_request *request, const struct part_choice *choice,
				    struct profile_pick picks[SIDES], struct marking *out);
/* Sets `is_marked` on the instructions of one version, and sums them up. */
void marking_apply(const struct marking *marking, enum side side, struct annotated_version *version);
void marking_clear(struct marking *marking);
#define AUTO_MARKING __attribute__((cleanup(marking_clear))) struct marking
