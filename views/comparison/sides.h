/* sides.h: for views/comparison/comparison.c, what a comparison says of its two runs themselves. */
#pragma once

#include "views/comparison/comparison.h"

/* Sets the sides and the machine's differences. ERR_INPUT for runs of different suites. */
MUST_USE struct error *comparison_load_sides(struct db *db, const struct comparison_query *query,
					     struct comparison *comparison);
/* Sets the commits that lie between the sides. */
MUST_USE struct error *comparison_add_commits(struct db *db, const struct suite *suite, struct comparison *comparison);
/* Says what was compared with what, where that is not the obvious. */
MUST_USE struct error *comparison_add_notes(struct db *db, const struct compared_runs *runs,
					    struct comparison *comparison);
