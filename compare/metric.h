/* metric.h: whether a metric changed between two runs. */
#pragma once

#include "compare/series.h"
#include "compare/verdict.h"

struct metric_change {
	double before, after; /* The best samples. NaN for a side without any. */
	double ratio;	      /* NaN unless both are positive. */
	double noise;	      /* The relative change that noise may explain. NaN if it is unknown. */
	enum verdict verdict;
	enum finding finding;
	bool from_history; /* The noise was estimated from other runs too, not only from these two. */
};

/* `history` holds the test's recent runs in order, without `after`. */
struct metric_change metric_compare(struct point before, struct point after, const struct point *history, size_t count,
				    struct metric_traits traits);
