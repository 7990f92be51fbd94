#include "tests/support/histories.h"

#include <math.h>

double random_normal(struct random *random)
{
	return sqrt(-2 * log(1 - random_unit(random))) * cos(2 * M_PI * random_unit(random));
}

struct point random_point(struct random *random, double level, double noise, size_t count)
{
	double samples[3];
	for (size_t i = 0; i < count; i++)
		samples[i] = level * (1 + noise * fabs(random_normal(random)));
	return point_of_samples(samples, count, (struct metric_traits){ 0 });
}

static void fit_alone(struct machine_model *model, const struct point *points, size_t count,
		      struct metric_traits traits)
{
	struct test_sample sample = test_sample_of(1, count);
	sample.tests = &points;
	machine_model_fit(model, &sample, 0, traits);
}

void steps_of_points(const struct point *points, size_t count, struct metric_traits traits, struct steps *steps)
{
	struct machine_model model;
	struct series series;
	fit_alone(&model, points, count, traits);
	machine_model_series(&model, points, SIZE_MAX, &series);
	steps_find(&series, &model.spikes, NULL, steps);
	machine_model_clear(&model);
}

struct metric_change compare_last_points(const struct point *points, size_t count, struct metric_traits traits)
{
	struct machine_model model;
	fit_alone(&model, points, count, traits);
	struct run_pair pair = run_pair_of(&model, count - 2, count - 1);
	struct metric_change change = metric_compare(&pair, points);
	machine_model_clear(&model);
	return change;
}
