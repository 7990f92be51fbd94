/* shift.h: how far a test's functions moved together, and how much they scatter around that. */
#pragma once

#include "base/util.h"

enum { MOST_OBSERVATIONS = 64 };

/* A function that both profiles sampled often enough. */
struct observation {
	double log_ratio;	  /* ln(after / before) */
	double sampling_variance; /* The variance of that, were samples independent. */
};

/* A function's change has the variance  dispersion * sampling + scatter^2. */
struct shift {
	double centre;
	/* Samples at a fixed period are far steadier than independent ones when a program's loop is regular. */
	double dispersion;
	double scatter;
	double precision; /* Of the witnesses that agree with the centre: the inverse of its variance. */
	size_t inliers;
};

/* The witnesses come hottest first, at most MOST_OBSERVATIONS. */
struct shift shift_fit(const struct observation *observations, size_t count, double least_scatter);
/* What the other witnesses say: the centre, weight and count without this one. */
struct shift shift_without(struct shift shift, struct observation observation);
