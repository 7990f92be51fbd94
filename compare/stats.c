#include "compare/stats.h"

#include <math.h>

double normal_quantile(double tail)
{
	/* Newton's method on the logarithm of the tail, which is concave, from a start beyond the root. */
	double z = sqrt(-2 * log(tail));
	for (int round = 0; round < 6; round++) {
		double above = erfc(z * M_SQRT1_2) / 2, density = exp(-z * z / 2) / sqrt(2 * M_PI);
		z += log(above / tail) * above / density;
	}
	return z;
}

double student_from_normal(double z, double freedom)
{
	/*
	 * z^2 is nearly (freedom - 1/2) ln(1 + t^2 / freedom). The loop inverts the first correction term of that
	 * approximation, by fixed-point iteration.
	 */
	freedom = fmax(freedom, 3);
	double a = freedom - 0.5, corrected = z;
	for (int round = 0; round < 2; round++)
		corrected = z - corrected * (square(corrected) + 3) / (48 * a * a + 0.8 * square(square(corrected)));
	return sqrt(freedom * expm1(square(corrected) / a));
}

double chi_square_from_normal(double z, double freedom)
{
	/* Wilson and Hilferty's approximation: the cube root of chi-square is nearly normal. */
	double variance = 2 / (9 * freedom), root = fmax(1 - variance + z * sqrt(variance), 0);
	return root * root * root;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

void sort_numbers(double *values, size_t count)
{
	/* A comparison sorts some hundred thousand short lists, where qsort's calls would be most of its time. */
	if (count > 64) {
		qsort(values, count, sizeof *values, compare_numbers);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		double value = values[i];
		size_t at = i;
		for (; at > 0 && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

/* Moves the values that are below the pivot, or with `or_equal` not above it, to the front. Returns their count. */
static size_t move_smaller_first(double *values, size_t count, double pivot, bool or_equal)
{
	/* Every value is swapped, since a branch here would be mispredicted half of the time. */
	size_t smaller = 0;
	for (size_t i = 0; i < count; i++) {
		double value = values[i];
		values[i] = values[smaller];
		values[smaller] = value;
		smaller += or_equal ? !(value > pivot) : value < pivot;
	}
	return smaller;
}

double nth_smallest(double *values, size_t count, size_t rank)
{
	assert(rank < count);
	while (count > 4) {
		double a = values[count / 4], b = values[count / 2], c = values[count - 1 - count / 4];
		double pivot = MAX(MIN(a, b), MIN(MAX(a, b), c));
		size_t smaller = move_smaller_first(values, count, pivot, false);
		if (rank < smaller) {
			count = smaller;
			continue;
		}
		/*
		 * Without a smaller value, those that equal the pivot are split off, so that each round makes progress.
		 */
		if (!smaller) {
			smaller = move_smaller_first(values, count, pivot, true);
			if (rank < smaller)
				return pivot;
		}
		values += smaller;
		count -= smaller;
		rank -= smaller;
	}
	sort_numbers(values, count);
	return values[rank];
}

double median(double *values, size_t count)
{
	if (count == 0)
		return NAN;
	double high = nth_smallest(values, count, count / 2), low = count % 2 ? high : values[0];
	for (size_t i = 1; count % 2 == 0 && i < count / 2; i++)
		low = MAX(low, values[i]);
	/* Halving first would lose the smallest numbers, and adding first overflows for the largest. */
	return isfinite(low + high) ? (low + high) / 2 : low / 2 + high / 2;
}

double robust_deviation(double *values, size_t count)
{
	double middle = median(values, count);
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - middle);
	return median(values, count) / sqrt(CHI_SQUARE_MEDIAN);
}
