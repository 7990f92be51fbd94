/* series.h: one metric of one test over runs, and how noisy it is. docs/statistics.md explains the method. */
#pragma once

#include "base/util.h"

#define SMALLEST_CHANGE 0.01 /* A relative change below this does not matter. */
#define MACHINE_DRIFT 0.223  /* ln 1.25: how far two runs of one program may differ on a shared machine. */

enum { SERIES_LIMIT = 128 };

struct metric_traits {
	bool bigger_is_better;
	bool follows_binary; /* The same binary should give the same value, as for run time and unlike compile time. */
	bool use_median;     /* The run's value is the median sample, and not the best. */
	double threshold;    /* The least relative change that matters. 0 for SMALLEST_CHANGE. */
	bool exact;	     /* Measured without noise, as sizes are. */
};

/* One run's samples. A zeroed point stands for a run without samples. */
struct point {
	double best;	     /* The run's value, by model/value.h. */
	float median_offset; /* From the best sample to the median, relative to their size. */
	float deviation;     /* The samples' standard deviation, relative to their size. */
	uint32_t samples : 31;
	uint32_t failed : 1; /* Then the values say nothing about speed. */
	uint32_t binary;     /* A fingerprint of the binary's hash, or 0. */
};

/* Leaves out NaN and the infinities, and reorders `samples`. */
struct point point_of_samples(double *samples, size_t count, struct metric_traits traits);

/* Adds the samples of a further run of the same order. */
void point_merge(struct point *point, struct point more, struct metric_traits traits);

/* The points that have samples and did not fail, on a scale where a difference is a relative change and up is worse. */
struct series {
	struct metric_traits traits;
	size_t count;
	const struct point *points[SERIES_LIMIT];
	double y[SERIES_LIMIT];
};

/* Takes the last SERIES_LIMIT points. The series refers to them. */
void series_init(struct series *series, const struct point *points, size_t count, struct metric_traits traits);

struct noise {
	double deviation; /* Of one run's value, on the series' scale. */
	double freedom;	  /* The estimate's degrees of freedom. 0 if there is no estimate. */
};

/*
 * Estimated from the changes between the first `runs` points, without outliers, and from the spread within all points.
 */
struct noise series_noise(const struct series *series, size_t runs);
/* The least relative change that matters at a point: SMALLEST_CHANGE, or more where the timer is coarse. */
double series_least_change(const struct series *series, size_t at);
/* Whether both points come from the same binary, and the metric is one that follows the binary. */
bool series_same_binary(const struct series *series, size_t a, size_t b);
/* How large a change must be to count, in a single run, although the binary is the same. */
double series_same_binary_limit(const struct series *series, size_t a, size_t b);
