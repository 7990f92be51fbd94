/* metric.h: whether a metric changed between two runs. */
#pragma once

#include "compare/series.h"
#include "compare/verdict.h"

struct metric_change {
	double before, after; /* The best samples. NaN for a side without any. */
	double ratio;	      /* NaN unless both are positive. */
	/* The later value against the test's level up to the earlier run, less what the machine did to all tests. */
	double adjusted;
	/* The relative change that noise may explain, which is the smallest that could be seen. NaN if it is unknown.
	 */
	double noise;
	double usual_noise; /* The same on one of the machine's ordinary nights. */
	double spike_rate;  /* The share of recent runs in which the test was far from its level. */
	enum verdict verdict;
	enum finding finding;
	bool from_history; /* The noise was estimated from other runs too, not only from these two. */
};

/* `history` holds the test's recent runs in order, without `after`. */
struct metric_change metric_compare(struct point before, struct point after, const struct point *history, size_t count,
				    struct metric_traits traits);
