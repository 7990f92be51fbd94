/* steps.h: the lasting, abrupt changes in a series. */
#pragma once

#include "compare/series.h"
#include "compare/verdict.h"

struct step {
	size_t previous, at;  /* The last point at the old level and the first at the new, as indexes into `points`. */
	double before, after; /* The two levels. */
	enum verdict verdict;
	bool confirmed;	  /* There is at least one more point after `at`. */
	bool same_binary; /* At `previous` and `at`. */
};

/* `count` is at most SERIES_LIMIT, and `steps` has room for as many. Returns how many there are, in order. */
size_t steps_find(const struct point *points, size_t count, struct metric_traits traits, struct step *steps);

/* Whether the level `later` has taken back at least three quarters of a step. */
bool step_is_undone(double before, double after, double later);
