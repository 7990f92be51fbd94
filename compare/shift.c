#include "compare/shift.h"

#include <math.h>

#include "compare/stats.h"

#define LEAST_DISPERSION 0.2
#define MOST_DISPERSION 2.0
#define INLIER_DEVIATIONS 3
enum { HOTTEST = 8 };

static double variance_of(const struct shift *shift, struct observation observation)
{
	return shift->dispersion * observation.sampling_variance + square(shift->scatter);
}

/* The log odds for a centre, if each function either follows it or, one time in ten, changed by some 40%. */
static double log_posterior(double centre, const struct observation *observations, size_t count,
			    const double *variances, const double *peak_log_odds)
{
	/* Most machines are steady; on the others, a shift is e times rarer with each 10%. */
	double posterior = -fmin(square(centre / 0.02) / 2, 1.8 + fabs(centre) / 0.1);
	for (size_t i = 0; i < count; i++)
		posterior += MAX(0, peak_log_odds[i] - square(observations[i].log_ratio - centre) / variances[i] / 2);
	return posterior;
}

static double most_probable_centre(const struct shift *shift, const struct observation *observations, size_t count)
{
	double variances[MOST_OBSERVATIONS], peak_log_odds[MOST_OBSERVATIONS];
	for (size_t i = 0; i < count; i++) {
		variances[i] = variance_of(shift, observations[i]);
		peak_log_odds[i] = log(9 * 0.4 / sqrt(variances[i]));
	}
	double best = 0, most = log_posterior(0, observations, count, variances, peak_log_odds);
	for (size_t i = 0; i < MIN(count, HOTTEST); i++) {
		double posterior =
			log_posterior(observations[i].log_ratio, observations, count, variances, peak_log_odds);
		if (posterior > most) {
			most = posterior;
			best = observations[i].log_ratio;
		}
	}
	return best;
}

static bool is_inlier(const struct shift *shift, struct observation observation)
{
	return square(observation.log_ratio - shift->centre) <=
	       square(INLIER_DEVIATIONS) * variance_of(shift, observation);
}

static void refine_centre(struct shift *shift, const struct observation *observations, size_t count)
{
	double sum = 0;
	shift->precision = 0;
	shift->inliers = 0;
	for (size_t i = 0; i < count; i++) {
		if (!is_inlier(shift, observations[i]))
			continue;
		double weight = 1 / variance_of(shift, observations[i]);
		sum += weight * observations[i].log_ratio;
		shift->precision += weight;
		shift->inliers++;
	}
	if (shift->inliers)
		shift->centre = sum / shift->precision;
}

/* Huber's estimate of scale, from the functions whose noise is mostly sampling. */
static double fit_dispersion(const struct shift *shift, const struct observation *observations, size_t count)
{
	double squares[MOST_OBSERVATIONS];
	size_t used = 0;
	for (size_t i = 0; i < count; i++)
		if (observations[i].sampling_variance > 4 * square(shift->scatter))
			squares[used++] =
				square(observations[i].log_ratio - shift->centre) / observations[i].sampling_variance;
	if (used < HOTTEST)
		return 1;
	double estimate = median(squares, used) / 0.455;
	for (int round = 0; round < 4; round++) {
		double sum = 0;
		for (size_t i = 0; i < used; i++)
			sum += MIN(squares[i], 4 * estimate);
		estimate = sum / (double)used / 0.9205;
	}
	/* Less noise than independent samples have is believed only as far as it is proven, at 90%. */
	double upper_bound = estimate / chi_square_from_normal(-1.28, 0.8 * (double)used);
	return fmin(fmax(fmax(estimate, fmin(upper_bound, 1)), LEAST_DISPERSION), MOST_DISPERSION);
}

static double fit_scatter(const struct shift *shift, const struct observation *observations, size_t count, double least)
{
	double excess[HOTTEST];
	size_t used = MIN(count, HOTTEST);
	for (size_t i = 0; i < used; i++)
		excess[i] = square(observations[i].log_ratio - shift->centre) / 0.455 -
			    shift->dispersion * observations[i].sampling_variance;
	sort_numbers(excess, used);
	double seen = used >= 4 ? sqrt(fmax(excess[(used - 1) / 2], 0)) : 1.5 * least;
	/* A disturbed machine slows some functions more than others. On a steady one, wide scatter is real change. */
	double size = fabs(shift->centre);
	return fmin(fmax(seen, hypot(least, size / 12)), 1.5 * least + size / 2);
}

struct shift shift_fit(const struct observation *observations, size_t count, double least_scatter)
{
	struct shift shift = { .dispersion = 0.5, .scatter = 1.5 * least_scatter };
	shift.centre = most_probable_centre(&shift, observations, count);
	refine_centre(&shift, observations, count);
	shift.dispersion = fit_dispersion(&shift, observations, count);
	shift.scatter = fit_scatter(&shift, observations, count, least_scatter);
	refine_centre(&shift, observations, count);
	return shift;
}

struct shift shift_without(struct shift shift, struct observation observation)
{
	if (!shift.inliers || !is_inlier(&shift, observation))
		return shift;
	double own = 1 / variance_of(&shift, observation), rest = shift.precision - own;
	bool alone = --shift.inliers == 0 || rest <= 0;
	shift.centre = alone ? 0 : (shift.centre * shift.precision - observation.log_ratio * own) / rest;
	shift.precision = alone ? 0 : rest;
	return shift;
}
