#include "compare/shift.h"

#include <math.h>

#include "compare/stats.h"

#define LEAST_DISPERSION 0.2
#define MOST_DISPERSION 2.0
#define AGREEING_DEVIATIONS 3
enum { HOTTEST = 8 };

static double variance_of(const struct shift *shift, struct witness witness)
{
	return shift->dispersion * witness.sampling + square(shift->scatter);
}

/* The log odds for a centre, if each function either follows it or, one time in ten, changed by some 40%. */
static double support_for(double centre, const struct witness *witnesses, size_t count, const double *variances,
			  const double *rewards)
{
	/* Most machines are steady; on the others, a shift is e times rarer with each 10%. */
	double support = -fmin(square(centre / 0.02) / 2, 1.8 + fabs(centre) / 0.1);
	for (size_t i = 0; i < count; i++)
		support += MAX(0, rewards[i] - square(witnesses[i].change - centre) / variances[i] / 2);
	return support;
}

static double likeliest_centre(const struct shift *shift, const struct witness *witnesses, size_t count)
{
	double variances[SHIFT_WITNESSES], rewards[SHIFT_WITNESSES];
	for (size_t i = 0; i < count; i++) {
		variances[i] = variance_of(shift, witnesses[i]);
		rewards[i] = log(9 * 0.4 / sqrt(variances[i]));
	}
	double best = 0, most = support_for(0, witnesses, count, variances, rewards);
	for (size_t i = 0; i < MIN(count, HOTTEST); i++) {
		double support = support_for(witnesses[i].change, witnesses, count, variances, rewards);
		if (support > most) {
			most = support;
			best = witnesses[i].change;
		}
	}
	return best;
}

static bool agrees(const struct shift *shift, struct witness witness)
{
	return square(witness.change - shift->centre) <= square(AGREEING_DEVIATIONS) * variance_of(shift, witness);
}

static void refine_centre(struct shift *shift, const struct witness *witnesses, size_t count)
{
	double sum = 0;
	shift->weight = 0;
	shift->agreeing = 0;
	for (size_t i = 0; i < count; i++) {
		if (!agrees(shift, witnesses[i]))
			continue;
		double weight = 1 / variance_of(shift, witnesses[i]);
		sum += weight * witnesses[i].change;
		shift->weight += weight;
		shift->agreeing++;
	}
	if (shift->agreeing)
		shift->centre = sum / shift->weight;
}

/* Huber's estimate of scale, from the functions whose noise is mostly sampling. */
static double fit_dispersion(const struct shift *shift, const struct witness *witnesses, size_t count)
{
	double squares[SHIFT_WITNESSES];
	size_t used = 0;
	for (size_t i = 0; i < count; i++)
		if (witnesses[i].sampling > 4 * square(shift->scatter))
			squares[used++] = square(witnesses[i].change - shift->centre) / witnesses[i].sampling;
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
	double proven = estimate / chi_square_from_normal(-1.28, 0.8 * (double)used);
	return fmin(fmax(fmax(estimate, fmin(proven, 1)), LEAST_DISPERSION), MOST_DISPERSION);
}

static double fit_scatter(const struct shift *shift, const struct witness *witnesses, size_t count, double least)
{
	double excess[HOTTEST];
	size_t used = MIN(count, HOTTEST);
	for (size_t i = 0; i < used; i++)
		excess[i] =
			square(witnesses[i].change - shift->centre) / 0.455 - shift->dispersion * witnesses[i].sampling;
	sort_numbers(excess, used);
	double seen = used >= 4 ? sqrt(fmax(excess[(used - 1) / 2], 0)) : 1.5 * least;
	/* A disturbed machine slows some functions more than others. On a steady one, wide scatter is real change. */
	double size = fabs(shift->centre);
	return fmin(fmax(seen, hypot(least, size / 12)), 1.5 * least + size / 2);
}

struct shift shift_fit(const struct witness *witnesses, size_t count, double least_scatter)
{
	struct shift shift = { .dispersion = 0.5, .scatter = 1.5 * least_scatter };
	shift.centre = likeliest_centre(&shift, witnesses, count);
	refine_centre(&shift, witnesses, count);
	shift.dispersion = fit_dispersion(&shift, witnesses, count);
	shift.scatter = fit_scatter(&shift, witnesses, count, least_scatter);
	refine_centre(&shift, witnesses, count);
	return shift;
}

struct shift shift_without(struct shift shift, struct witness witness)
{
	if (!shift.agreeing || !agrees(&shift, witness))
		return shift;
	double own = 1 / variance_of(&shift, witness), rest = shift.weight - own;
	bool alone = --shift.agreeing == 0 || rest <= 0;
	shift.centre = alone ? 0 : (shift.centre * shift.weight - witness.change * own) / rest;
	shift.weight = alone ? 0 : rest;
	return shift;
}
