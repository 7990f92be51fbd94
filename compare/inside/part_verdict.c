#include "compare/inside/part_verdict.h"

#include <math.h>

#include "compare/stats.h"

/* For all parts of one function together. */
#define FALSE_ALARM_RATE 0.01
/* The relative deviation of a part's cost beyond sampling. Samples skid, so it is more than a whole function's. */
#define SCATTER 0.04

enum verdict part_verdict(const struct event_change *event, const struct symbol_change *function,
			  const struct cost costs[SIDES], size_t part_count)
{
	double before = (double)costs[BEFORE].period * event->scale[BEFORE];
	double after = (double)costs[AFTER].period * event->scale[AFTER], mean = (before + after) / 2;
	double variance =
		mean * (function->sample_period[BEFORE] + function->sample_period[AFTER]) + square(SCATTER * mean);
	double least = normal_quantile(FALSE_ALARM_RATE / 2 / (double)part_count) * sqrt(variance);
	/* It must stand out as it is, and also against the shift that is put down to the machine. */
	double shift =
		function->verdict == VERDICT_UNCHANGED && isfinite(function->ratio) ? function->ratio : function->shift;
	double added = after - before, excess = after / shift - before;
	return added * excess > 0 && fmin(fabs(added), fabs(excess)) > least ? verdict_of(added) : VERDICT_UNCHANGED;
}
