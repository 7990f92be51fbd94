/* point.h: one run's samples of one metric of one test. */
#pragma once

#include "base/util.h"

struct metric_traits {
	bool bigger_is_better;
	bool follows_binary; /* The same binary should give the same value, as for run time and unlike compile time. */
	bool use_median;     /* The run's value is the median sample, and not the best. */
	double threshold;    /* The least relative change that matters. 0 for SMALLEST_CHANGE. */
	bool exact;	     /* Taken to be free of noise until its values can tell. */
	bool is_size;	     /* No timer measures it, so values that repeat are not rounded noise. */
	bool is_truncated;   /* A mean that was cut to a whole number, so a change by one means nothing. */
	double sample;	     /* For a sum of samples, the least that one is taken to add. Otherwise 0. */
};

/* Of a profile's total of cycles or of time. A clock's samples are seldom less than 100 microseconds apart. */
static inline struct metric_traits total_traits(bool is_time)
{
	return (struct metric_traits){ .follows_binary = true, .sample = is_time ? 1e5 : 0 };
}

enum { MOST_REPEATS = 15 };

/* One run's samples. A zeroed point stands for a run without samples. */
struct point {
	double best;	     /* The run's value, by model/value.h. */
	float median_offset; /* From the best sample to the median, relative to their size. */
	float deviation;     /* The samples' standard deviation, relative to their size. */
	uint32_t samples : 27;
	uint32_t repeats : 4; /* How many runs after the first gave samples, up to MOST_REPEATS. */
	uint32_t failed : 1;  /* Then the values say nothing about speed. */
	uint32_t binary;      /* A fingerprint of the binary's hash, or 0. */
};

static inline bool point_is_usable(struct point point)
{
	return point.samples && !point.failed;
}

/* Leaves out NaN and the infinities, and reorders `samples`. */
struct point point_of_samples(double *samples, size_t count, struct metric_traits traits);
