/* run_jump.h: how one run stands to the level that its series had at an earlier one. */
#pragma once

#include "compare/history/spikes.h"
#include "compare/verdict.h"

/* The normal quantile that one run needs: a two-sided chance of 1 in 16,000. */
#define RUN_Z 4.0

/* The numbers are on the series' scale. */
struct run_jump {
	double size;
	double limit; /* The most that noise explains. NaN if the noise is unknown. */
	enum finding finding;
};

/* `before` and `after` are indexes into the series, whose noise must have been measured. */
struct run_jump run_jump_judge(const struct series *series, const struct spike_record *record, size_t before,
			       size_t after);

/* The limit for a run on an ordinary night, after a level history. `own` are the series' spikes. */
double run_jump_usual_limit(const struct series *series, const struct spike_record *record, const struct spikes *own);
