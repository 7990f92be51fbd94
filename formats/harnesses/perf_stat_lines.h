/* perf_stat_lines.h: one line of `perf stat -x SEPARATOR` or `perf stat -j`. */
#pragma once

#include "base/util.h"

#define SEPARATORS ",;|\t" /* The usual ones. */

enum { LONGEST_EVENT = 200, LONGEST_UNIT = 20 };

struct perf_count {
	char event[LONGEST_EVENT + 1], unit[LONGEST_UNIT + 1];
	double value;	/* NaN if it was not counted, or is not supported. */
	double running; /* The share of the time in which it was counted. perf has scaled the value up to all of it. */
	double runtime; /* The same time in nanoseconds, or 0 if it is not given. */
	bool is_split;	/* It is of one interval, processor or thread. */
	bool is_sure;	/* No other table is likely to have such a line. */
};

/* False for any other line. A decimal comma is read as a point. */
bool perf_count_parse(const char *line, struct perf_count *out);
