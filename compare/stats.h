/* stats.h: the few distributions that the comparisons need, and how results are rounded. */
#pragma once

#include <math.h>

#include "base/util.h"

/* The z that has the probability `tail` above it, for a tail in (0, 0.5]. */
double normal_quantile(double tail);
/*
 * The quantile of Student's t that has the same tail as the standard normal quantile z. It is within 2% from 4 degrees
 * of freedom up. Fewer than 3 count as 3.
 */
double student_from_normal(double z, double freedom);
/* The same for chi-square divided by its degrees of freedom. z may be negative. Within 3% from 5 degrees. */
double chi_square_from_normal(double z, double freedom);

void sort_numbers(double *values, size_t count);
/* Sorts the values. NaN for none. */
double median(double *values, size_t count);

static inline double square(double value)
{
	return value * value;
}

/* A number as results hold it: NaN unless it is finite, and never a negative zero. */
static inline double reported_number(double value)
{
	return isfinite(value) ? value + 0.0 : NAN;
}

/* The same for a ratio or a share, rounded to four decimals. */
static inline double reported_ratio(double value)
{
	return reported_number(rint(value * 1e4) / 1e4);
}
