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

#define CHI_SQUARE_MEDIAN 0.455 /* With one degree of freedom. */

void sort_numbers(double *values, size_t count);
/* These reorder the values. `rank` counts from 0, and the median of no values is NaN. */
double nth_smallest(double *values, size_t count, size_t rank);
double median(double *values, size_t count);
/* The standard deviation that the median distance from the median implies. It overwrites the values. */
double robust_deviation(double *values, size_t count);

static inline double square(double value)
{
	return value * value;
}

/* largest[0] is the larger. */
static inline void keep_two_largest(double largest[2], double value)
{
	largest[1] = fmax(largest[1], fmin(value, largest[0]));
	largest[0] = fmax(largest[0], value);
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
