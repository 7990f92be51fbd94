/* bases.h: how the base of a branch's or a patch's run was chosen, and what besides the patch lies between the two. */
#pragma once

#include "views/comparison/comparison.h"

/* Any of them may be NULL. They are kept in the comparison's arena. */
struct base_remarks {
	const char *choice; /* A sentence, if the earlier side is the run's base. */
	const char *gap;    /* A sentence, if a patch run differs from the earlier side by more than the patch. */
	/* The revisions whose commits are worth listing: those of that gap, or the sides' own. */
	const char *from, *to;
};

/* The comparison needs its sides. */
MUST_USE struct error *base_remarks_load(struct db *db, struct comparison *comparison, struct base_remarks *out);
