/* two_samples.h: judging a change by two runs' own samples, which is sound only if they were measured together. */
#pragma once

#include "compare/history/run_jump.h"

enum sitting {
	SITTING_SEPARATE,
	SITTING_BACK_TO_BACK, /* One right after the other, so the machine may have drifted in between. */
	SITTING_IN_TURN,      /* Over the same stretch of time, so whatever the machine did, it did to both. */
};

struct time_span {
	double start, end;
};

enum sitting sitting_of(struct time_span a, struct time_span b);

/* `before` and `after` are indexes into the series. The limit is NaN if the samples are too few to tell. */
struct run_jump two_samples_judge(const struct series *series, size_t before, size_t after, enum sitting sitting);
