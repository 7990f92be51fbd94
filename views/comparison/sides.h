/* sides.h: for views/comparison/comparison.c, what a comparison says of its two runs themselves. */
#pragma once

#include "views/comparison/bases.h"

/* Sets the sides and the machine's differences. ERR_INPUT for runs of different suites. */
MUST_USE struct error *comparison_load_sides(struct db *db, const struct comparison_query *query,
					     struct comparison *comparison);
/* Says what was compared with what, where that is not the obvious. */
void comparison_add_notes(const struct compared_runs *runs, const struct base_remarks *base,
			  struct comparison *comparison);
/* Once it has its verdicts: sets the commits that may have caused them. */
MUST_USE struct error *comparison_add_commits(struct db *db, const struct suite *suite,
					      const struct compared_runs *runs, const struct base_remarks *base,
					      struct comparison *comparison);
