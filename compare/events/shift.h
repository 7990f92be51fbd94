/*
 * shift.h: the common shift of a test's functions between two profiles, as a robust weighted mean of their log ratios.
 *
 * The model: most functions' log ratios are normal around `centre`, with the variance
 *
 *   dispersion * sampling_variance + scatter^2
 *
 * and a few are outliers, because their code changed.
 */
#pragma once

#include "base/util.h"

enum { MOST_OBSERVATIONS = 64 };

/* A function that has enough samples in both profiles. */
struct observation {
	double log_ratio;	  /* ln(after / before) */
	double sampling_variance; /* Of log_ratio, if the sample counts were Poisson. */
};

struct shift {
	double centre;
	/* Below 1 where sampling at a fixed period meets a regular loop, which gives steadier counts than Poisson. */
	double dispersion;
	double scatter;	  /* The standard deviation between functions, beyond sampling. */
	double precision; /* 1 / the variance of `centre`: the sum of the inliers' weights. */
	size_t inliers;	  /* The observations within three standard deviations of the centre. */
};

/* The observations come most precise first, and are at most MOST_OBSERVATIONS. */
struct shift shift_fit(const struct observation *observations, size_t count, double least_scatter);
/* The leave-one-out estimate: the centre, precision and inliers without this observation. */
struct shift shift_without(struct shift shift, struct observation observation);
