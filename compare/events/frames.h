/*
 * frames.h: where in a call tree the functions changed.
 *
 * No frame is tested on its own. Only a function's verdict, which allows for the common shift, the functions' scatter
 * and their number, is handed down to those of its frames in which its own cost moved.
 */
#pragma once

#include "compare/verdict.h"
#include "model/binary_matching.h"

/* Why one side lacks a frame. */
enum absence {
	ABSENCE_NONE,  /* Both have it, or it has so few samples that chance is enough. */
	ABSENCE_REAL,  /* That stack did not run there. */
	ABSENCE_MOVED, /* Its functions ran there under other callers, as when the stacks were unwound in another way.
			*/
	ABSENCE_UNRESOLVED, /* Frames without a name may stand for it. */
};

/* A function at the end of one stack of callers. */
struct frame_change {
	uint32_t parent, function; /* The first frame is the whole profile, and any other's parent comes before it. */
	double cost[SIDES];	   /* With what it calls. */
	double own[SIDES];

	/* The results. */
	enum verdict verdict;
	enum absence absence;
};

struct framed_function {
	bool has_name;
	bool may_lack_name; /* On one side, as symbol_may_lack_name() says. */
	enum verdict verdict;
	double shift; /* With a verdict: the ratio that it was held against. */
};

struct framed_event {
	struct frame_change *frames;
	size_t frame_count;
	const struct framed_function *functions;
	size_t function_count;
	double sample_period[SIDES]; /* 0 where times were measured and not sampled. */
};

void frames_judge(const struct framed_event *event);
