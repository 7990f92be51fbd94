/* costs.h: what one test costs at each line, by ../costs.txt and the sources in the current folder. */
#pragma once

#include "listing.h"

enum { MOST_CALLERS = 8 };

struct call_stack {
	const struct function *function;
	uint64_t returns[MOST_CALLERS]; /* The outermost first. */
	size_t depth;
};

struct cost {
	struct call_stack stack;
	struct source_line line; /* If the line has no instructions in the function, the nearest that has. */
	double seconds;
};

struct costs {
	struct cost items[128];
	size_t count;
};

/* The costs point into the listing. Failures end the process. */
void costs_read(const char *path, const char *test, const struct listing *listing, struct costs *out);
