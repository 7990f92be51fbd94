/* geomean.h: how all tests together moved in one metric between two runs. */
#pragma once

#include "compare/runs.h"

struct geomean {
	size_t tests;  /* Those that passed with a positive value in both runs. */
	double ratio;  /* The geometric mean of their ratios. NaN without any. */
	double margin; /* The 95% interval is the ratio divided and multiplied by 1 + margin. NaN if it is unknown. */
	bool from_history; /* The margin is from the mean's own recent changes, and not only from the tests' spread. */
};

struct geomean geomean_compare(const struct compared_runs *runs, size_t row);
