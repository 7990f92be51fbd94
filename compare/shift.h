/* shift.h: how far a test's functions moved together, and how much they scatter around that. */
#pragma once

#include "base/util.h"

enum { SHIFT_WITNESSES = 64 };

/* A function that both profiles sampled often enough. */
struct witness {
	double change;	 /* ln(after / before) */
	double sampling; /* The variance of that, were samples independent. */
};

/* A function's change has the variance  dispersion * sampling + scatter^2. */
struct shift {
	double centre;
	/* Samples at a fixed period are far steadier than independent ones when a program's loop is regular. */
	double dispersion;
	double scatter;
	double weight; /* Of the witnesses that agree with the centre: the inverse of its variance. */
	size_t agreeing;
};

/* The witnesses come hottest first, at most SHIFT_WITNESSES. */
struct shift shift_fit(const struct witness *witnesses, size_t count, double least_scatter);
/* What the other witnesses say: the centre, weight and count without this one. */
struct shift shift_without(struct shift shift, struct witness witness);
