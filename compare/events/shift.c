#include "compare/events/shift.h"

#include <assert.h>
#include <math.h>

#include "compare/stats.h"

#define LEAST_DISPERSION 0.2
#define MOST_DISPERSION 2.0
#define INLIER_DEVIATIONS 3
/* Of chi-square with one degree of freedom, capped at 4. */
#define CAPPED_CHI_SQUARE_MEAN 0.9205
/* So many of the most precise observations are candidates for the centre, and give the scatter. */
enum { HOTTEST = 8 };

static double variance_of(const struct shift *shift, struct observation observation)
{
	return shift->dispersion * observation.sampling_variance + square(shift->scatter);
}

/*
 * A mixture model: with odds of 9 to 1 an observation is normal around the centre, and otherwise it comes from a wide
 * distribution with a standard deviation of 0.4, which is treated as flat.
 */
struct mixture_term {
	double log_ratio, variance;
	double peak_log_odds; /* Of being an inlier, if it lay exactly on the centre. */
};

/* Up to a constant. Each observation is assigned to the likelier of the two components. */
static double log_posterior(double centre, const struct mixture_term *terms, size_t count)
{
	/* The prior is normal with a deviation of 2% for steady machines, with exponential tails for the others. */
	double posterior = -fmin(square(centre / 0.02) / 2, 1.8 + fabs(centre) / 0.1);
	for (const struct mixture_term *term = terms; term < terms + count; term++)
		posterior += MAX(0, term->peak_log_odds - square(term->log_ratio - centre) / term->variance / 2);
	return posterior;
}

/* The posterior may have several modes, so it is evaluated at zero and at each of the hottest functions. */
static double most_probable_centre(const struct shift *shift, const struct observation *observations, size_t count)
{
	if (!count)
		return 0;
	struct mixture_term terms[MOST_OBSERVATIONS];
	for (size_t i = 0; i < count; i++) {
		double variance = variance_of(shift, observations[i]);
		terms[i] = (struct mixture_term){ .log_ratio = observations[i].log_ratio,
						  .variance = variance,
						  .peak_log_odds = log(9 * 0.4 / sqrt(variance)) };
	}
	double best = 0, most = log_posterior(0, terms, count);
	for (size_t i = 0; i < MIN(count, HOTTEST); i++) {
		double posterior = log_posterior(terms[i].log_ratio, terms, count);
		if (posterior > most) {
			most = posterior;
			best = terms[i].log_ratio;
		}
	}
	return best;
}

static bool is_inlier(const struct shift *shift, struct observation observation)
{
	return square(observation.log_ratio - shift->centre) <=
	       square(INLIER_DEVIATIONS) * variance_of(shift, observation);
}

/* Sets the centre to the inverse-variance weighted mean of the inliers. */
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

/* Huber's robust estimate of scale, from the observations whose variance is mostly due to sampling. */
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
	double estimate = median(squares, used) / CHI_SQUARE_MEDIAN;
	for (int round = 0; round < 4; round++) {
		double sum = 0;
		for (size_t i = 0; i < used; i++)
			sum += MIN(squares[i], 4 * estimate);
		estimate = sum / (double)used / CAPPED_CHI_SQUARE_MEAN;
	}
	/*
	 * Too low a dispersion would cause false alarms, so an estimate below 1 is raised to its upper 90% confidence
	 * bound, but not past 1. The robust estimate is given 80% of the degrees of freedom.
	 */
	double upper_bound = estimate / chi_square_from_normal(-1.28, 0.8 * (double)used);
	return fmin(fmax(fmax(estimate, fmin(upper_bound, 1)), LEAST_DISPERSION), MOST_DISPERSION);
}

/* From the hottest functions' median squared residual, less the variance that sampling explains. */
static double fit_scatter(const struct shift *shift, const struct observation *observations, size_t count, double least)
{
	double excess[HOTTEST];
	size_t used = MIN(count, HOTTEST);
	for (size_t i = 0; i < used; i++)
		excess[i] = square(observations[i].log_ratio - shift->centre) / CHI_SQUARE_MEDIAN -
			    shift->dispersion * observations[i].sampling_variance;
	sort_numbers(excess, used);
	double seen = used >= 4 ? sqrt(fmax(excess[(used - 1) / 2], 0)) : 1.5 * least;
	/*
	 * A disturbed machine slows some functions more than others, so both bounds grow with the shift. With little
	 * shift, wide scatter means that the code changed, and must not be taken for noise.
	 */
	double size = fabs(shift->centre);
	return fmin(fmax(seen, hypot(least, size / 12)), 1.5 * least + size / 2);
}

struct shift shift_fit(const struct observation *observations, size_t count, double least_scatter)
{
	assert(count <= MOST_OBSERVATIONS);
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
