/* The expected values are scipy.stats' norm.isf, t.isf and chi2.isf, and numpy's median and std. */
#include <math.h>

#include "compare/stats.h"
#include "tests/support/histories.h"

#define assert_near(got, want, tolerance)                        \
	do {                                                     \
		if (!(fabs((got) - (want)) <= (tolerance)))      \
			fail_msg("%.9g is not %.9g", got, want); \
	} while (0)

TEST(normal_quantiles_match)
{
	static const double cases[][2] = {
		{ 0.5, 0 },
		{ 0.025, 1.9599639845400545 },
		{ 1e-3, 3.090232306167813 },
		{ 1e-5, 4.264890793922825 },
		{ 1e-9, 5.9978070150076865 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_near(normal_quantile(cases[i][0]), cases[i][1], 1e-9);
}

TEST(student_quantiles_match)
{
	static const double cases[][3] = {
		{ 1.96, 4, 2.7765 },  { 1.96, 8, 2.3061 }, { 1.96, 30, 2.0423 }, { 1.96, 200, 1.9719 },
		{ 3.48, 4, 10.2988 }, { 3.48, 8, 5.6150 }, { 3.48, 30, 3.9006 }, { 3.48, 200, 3.5379 },
		{ 4.3, 4, 24.2769 },  { 4.3, 8, 9.1003 },  { 4.3, 30, 5.1099 },	 { 4.3, 200, 4.4070 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_near(student_from_normal(cases[i][0], cases[i][1]), cases[i][2], 0.02 * cases[i][2]);
}

TEST(chi_square_quantiles_match)
{
	static const double cases[][3] = {
		{ -1.28, 6, 0.3678 }, { -1.28, 20, 0.6225 }, { -1.28, 50, 0.7540 },
		{ 1.96, 6, 2.4083 },  { 1.96, 20, 1.7085 },  { 1.96, 50, 1.4284 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_near(chi_square_from_normal(cases[i][0], cases[i][1]), cases[i][2], 0.03 * cases[i][2]);
}

TEST(samples_are_summarised_without_those_that_are_no_numbers)
{
	double samples[] = { 2.3, NAN, 2.0, INFINITY, 2.9, 2.1 };
	struct point point = point_of_samples(samples, COUNT_OF(samples), (struct metric_traits){ 0 });
	assert_int_equal(point.samples, 4);
	assert_near(point.best, 2.0, 0);
	assert_near(point.median_offset, 0.0909091, 1e-6);
	assert_near(point.deviation, 0.1832331, 1e-6);
	assert_near(point_of_samples(samples, 4, (struct metric_traits){ .bigger_is_better = true }).best, 2.9, 0);
}

TEST(noise_is_the_change_that_would_just_count)
{
	struct random random = { 2 };
	struct point points[40];
	for (size_t i = 0; i < COUNT_OF(points); i++)
		points[i] = (struct point){ .best = exp(0.01 * random_normal(&random)), .samples = 1 };
	struct metric_change usual = compare_last_points(points, 40, (struct metric_traits){ 0 });
	assert_near(usual.noise, 0.045, 0.012);
	points[39].best = 1.1 + usual.noise;
	struct metric_change large = compare_last_points(points, 40, (struct metric_traits){ 0 });
	assert_int_equal(large.verdict, VERDICT_REGRESSED);
	points[39].best *= 0.99 * (1 + large.noise) / large.adjusted;
	assert_int_equal(compare_last_points(points, 40, (struct metric_traits){ 0 }).finding, FINDING_WITHIN_NOISE);
	points[39].best *= 1.02;
	assert_int_equal(compare_last_points(points, 40, (struct metric_traits){ 0 }).finding, FINDING_CHANGED);
}

TEST(medians_of_short_and_long_lists)
{
	struct random random = { 1 };
	for (size_t count = 1; count < 100; count++) {
		double values[100] = { 0 };
		for (size_t i = 0; i < count; i++) {
			size_t other = random_below(&random, i + 1);
			values[i] = values[other];
			values[other] = (double)i;
		}
		assert_near(median(values, count), (double)(count - 1) / 2, 0);
	}
}

RUN_TESTS(cmocka_unit_test(normal_quantiles_match), cmocka_unit_test(student_quantiles_match),
	  cmocka_unit_test(chi_square_quantiles_match),
	  cmocka_unit_test(samples_are_summarised_without_those_that_are_no_numbers),
	  cmocka_unit_test(noise_is_the_change_that_would_just_count),
	  cmocka_unit_test(medians_of_short_and_long_lists))
