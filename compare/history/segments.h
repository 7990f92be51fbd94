/* segments.h: a series cut into stretches of one level each. docs/statistics.md explains the method. */
#pragma once

#include "compare/history/spikes.h"
#include "compare/history/step.h"

/* A cut at `at` between the segments [from, at) and [at, to). Its indexes are into the runs that were kept. */
struct cut {
	size_t from, at, to;
	size_t near_from, near_to; /* The runs that give the two levels. */
	double before, size;	   /* On the series' scale. */
	enum binary_change binary;
	bool is_known;
};

struct segments {
	const struct series *all;
	const struct spike_record *record;
	const struct spikes *own;
	const struct steps *known;		/* Confirmed earlier. May be NULL. */
	struct series kept;			/* Without the spikes. */
	size_t starts[SERIES_LIMIT + 1], count; /* After the last start comes the end. */
};

/* Cuts the runs before `end`. The caller has set the first four fields. A last run alone is never a segment. */
void segments_find(struct segments *segments, size_t end);
/* The cut that begins the segment `number`, which is not the first. */
struct cut segments_cut(const struct segments *segments, size_t number);

/* Whether the runs [from, to) of `all` or `kept`, which are `size` away from a level, are more than a spike. */
bool segments_believe(const struct segments *segments, const struct series *series, size_t from, size_t to,
		      double size);

static inline bool cut_is_passed(const struct cut *cut, double y)
{
	return (y - cut->before) / cut->size > 0.5;
}

/* Whether the cut only parts two levels of a count that moved about as far as the whole suite. It is then no step. */
bool segments_follow_suite(const struct segments *segments, size_t number);
