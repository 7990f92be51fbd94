/* Verdicts on a metric and steps in its history, on generated series whose truth is known. */
#include <math.h>

#include "tests/support/histories.h"

enum { NIGHTS = 40, TRIALS = 200 };

static const struct metric_traits run_time = { .follows_binary = true };

TEST(findings_are_told_apart)
{
	static const struct {
		const char *name;
		double noise, after;
		size_t nights, samples;
		uint32_t binaries[2];
		struct metric_traits traits;
		enum finding finding;
		enum verdict verdict;
	} cases[] = {
		{ "quiet test", 0.002, 1.05, 15, 3, .finding = FINDING_CHANGED, VERDICT_REGRESSED },
		{ "faster", 0.002, 0.95, 15, 3, .finding = FINDING_CHANGED, VERDICT_IMPROVED },
		{ "a score", 0.002, 1.05, 15, 3, .traits = { .bigger_is_better = true }, FINDING_CHANGED,
		  VERDICT_IMPROVED },
		{ "noisy test", 0.1, 1.05, 15, 3, .finding = FINDING_WITHIN_NOISE },
		{ "tiny", 0.0005, 1.007, 15, 3, .finding = FINDING_TOO_SMALL },
		{ "lone samples", 0.002, 1.1, 1, 1, .finding = FINDING_TOO_FEW_SAMPLES },
		{ "lone samples, far apart", 0.002, 1.5, 1, 1, .finding = FINDING_CHANGED, VERDICT_REGRESSED },
		{ "lone samples with history", 0.002, 1.1, 15, 1, .finding = FINDING_CHANGED, VERDICT_REGRESSED },
		{ "samples without history", 0.01, 1.12, 1, 3, .finding = FINDING_CHANGED, VERDICT_REGRESSED },
		{ "a size", 0, 1.02, 1, 1, .traits = { .exact = true }, FINDING_CHANGED, VERDICT_REGRESSED },
		{ "same binary", 0.002, 1.1, 15, 3, { 1, 1 }, { .follows_binary = true }, FINDING_SAME_BINARY },
		{ "same binary, twice as slow",
		  0.002,
		  2,
		  15,
		  3,
		  { 1, 1 },
		  { .follows_binary = true },
		  FINDING_CHANGED,
		  VERDICT_REGRESSED },
		{ "same binary, compiled slower",
		  0.002,
		  1.1,
		  15,
		  3,
		  { 1, 1 },
		  .finding = FINDING_CHANGED,
		  VERDICT_REGRESSED },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct random random = { 3 };
		struct point history[NIGHTS];
		for (size_t night = 0; night < cases[i].nights; night++)
			history[night] = random_point(&random, 1, cases[i].noise, cases[i].samples);
		struct point *before = &history[cases[i].nights - 1], *after = before + 1;
		*after = *before;
		after->best *= cases[i].after;
		before->binary = cases[i].binaries[0];
		after->binary = cases[i].binaries[1];
		struct metric_change change = compare_last_points(history, cases[i].nights + 1, cases[i].traits);
		if (change.finding != cases[i].finding || change.verdict != cases[i].verdict)
			fail_msg("%s: %s, %s", cases[i].name, verdict_name(change.verdict),
				 finding_name(change.finding));
	}
}

TEST(one_tick_of_a_coarse_timer_is_no_change)
{
	struct point points[NIGHTS];
	struct steps steps;
	for (size_t i = 0; i < NIGHTS; i++)
		points[i] = (struct point){ .best = i < 20 ? 0.0031 : 0.0032, .samples = 1 };
	steps_of_points(points, NIGHTS, run_time, &steps);
	assert_int_equal(steps.count, 0);
	assert_int_equal(compare_last_points(points, 21, run_time).verdict, VERDICT_UNCHANGED);
}

TEST(zero_and_negative_values_compare)
{
	struct point zero = { .samples = 1 }, five = { .best = 5, .samples = 1 }, minus = { .best = -5, .samples = 1 };
	assert_int_equal(compare_last_points((struct point[]){ zero, zero }, 2, run_time).verdict, VERDICT_UNCHANGED);
	assert_int_equal(compare_last_points((struct point[]){ zero, five }, 2, run_time).verdict, VERDICT_REGRESSED);
	assert_int_equal(compare_last_points((struct point[]){ five, minus }, 2, run_time).verdict, VERDICT_IMPROVED);
}

TEST(a_step_shows_at_any_scale_and_past_odd_values)
{
	static const double odd_values[] = { 1, 0, -1, 1000 };
	for (int exponent = -15; exponent <= 15; exponent += 3) {
		for (size_t odd = 0; odd < COUNT_OF(odd_values); odd++) {
			struct random random = { 7 };
			struct point points[NIGHTS];
			struct steps steps;
			for (size_t night = 0; night < NIGHTS; night++)
				points[night] =
					random_point(&random, pow(10, exponent) * (night < 20 ? 2 : 2.2), 0.005, 3);
			points[6].best *= odd_values[odd];
			steps_of_points(points, NIGHTS, run_time, &steps);
			if (steps.count != 1 || steps.items[0].at != 20)
				fail_msg("1e%d, with one value times %g: %zu steps", exponent, odd_values[odd],
					 steps.count);
		}
	}
}

TEST(whether_a_metric_is_exact_is_learned_from_its_values)
{
	struct random random = { 9 };
	struct point points[NIGHTS];
	struct steps steps;
	for (size_t night = 0; night < 4; night++)
		points[night] = (struct point){ .best = night < 3 ? 40960 : 41600, .samples = 1 };
	assert_int_equal(compare_last_points(points, 4, (struct metric_traits){ 0 }).verdict, VERDICT_REGRESSED);
	for (size_t night = 0; night < NIGHTS; night++) {
		points[night] = (struct point){ .best = rint(1e6 * (1 + 0.02 * random_normal(&random))), .samples = 1 };
		steps_of_points(points, night + 1, (struct metric_traits){ .exact = true }, &steps);
		assert_true(night < 2 || !steps.count);
	}
}

struct scenario {
	const char *name;
	size_t samples;
	size_t from, to; /* The nights that are 10% slower. */
	double slope, walk, slow_mode, accidents;
	int least_found, most_false; /* Over all trials. */
};

static void generate(const struct scenario *scenario, struct random *random, struct point *points)
{
	double level = 1;
	for (size_t night = 0; night < NIGHTS; night++) {
		level *= 1 + scenario->slope + scenario->walk * random_normal(random);
		double value = level * (night >= scenario->from && night < scenario->to ? 1.1 : 1);
		value *= random_unit(random) < scenario->slow_mode ? 1.08 : 1;
		value *= random_unit(random) < scenario->accidents ? 1.05 + random_unit(random) / 2 : 1;
		points[night] = random_point(random, value, 0.01, scenario->samples);
	}
}

TEST(steps_are_found_at_their_night_and_nothing_else_is)
{
	static const struct scenario scenarios[] = {
		{ "nothing", 3, .most_false = 1 },
		{ "a step", 3, 17, NIGHTS, .least_found = TRIALS, 1 },
		{ "on the second night", 3, 1, NIGHTS, .least_found = TRIALS, 1 },
		{ "on the last night", 3, NIGHTS - 1, NIGHTS, .least_found = TRIALS, 1 },
		{ "reverted after two nights", 3, 20, 22, .least_found = 2 * TRIALS, 1 },
		{ "one bad night", 3, 20, 21, .least_found = 0, 1 },
		{ "slow drift", 3, .slope = 0.003, .most_false = 2 },
		{ "slower drift", 3, .slope = -0.0007, .most_false = 3 },
		{ "a step in a drift", 3, 17, NIGHTS, .slope = 0.003, .least_found = TRIALS, 2 },
		{ "a random walk", 3, .walk = 0.005, .most_false = 20 },
		{ "two modes", 3, .slow_mode = 0.4, .most_false = 3 },
		{ "a rarer slow mode", 3, .slow_mode = 0.15, .most_false = 8 },
		{ "single samples", 1, 17, NIGHTS, .accidents = 0.01, .least_found = TRIALS * 96 / 100, 8 },
	};
	for (const struct scenario *scenario = scenarios; scenario < scenarios + COUNT_OF(scenarios); scenario++) {
		struct random random = { 11 };
		int found = 0, wrong = 0, drifts = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			struct point points[NIGHTS];
			struct steps steps;
			generate(scenario, &random, points);
			steps_of_points(points, NIGHTS, run_time, &steps);
			for (const struct step *step = steps.items; step < steps.items + steps.count; step++) {
				size_t planted = step->verdict == VERDICT_REGRESSED ? scenario->from : scenario->to;
				if (step->kind == KIND_DRIFT)
					drifts++;
				else if (step->at == planted && scenario->least_found)
					found++;
				else
					wrong += step->confirmed;
			}
		}
		if (found < scenario->least_found || wrong > scenario->most_false ||
		    (!scenario->walk && drifts != (scenario->slope > 0.002 ? TRIALS : 0)))
			fail_msg("%s: %d found, %d false, %d drifts", scenario->name, found, wrong, drifts);
	}
}

TEST(a_step_on_the_same_binary_has_to_last)
{
	struct random random = { 5 };
	struct point points[NIGHTS];
	struct steps steps;
	for (size_t night = 0; night < NIGHTS; night++) {
		points[night] = random_point(&random, night < 20 ? 1 : 1.1, 0.005, 3);
		points[night].binary = 1;
	}
	steps_of_points(points, 22, run_time, &steps);
	assert_int_equal(steps.count, 0);
	steps_of_points(points, 23, run_time, &steps);
	assert_int_equal(steps.count, 1);
	assert_true(steps.items[0].same_binary);
}

TEST(gaps_and_failures_widen_a_step)
{
	struct random random = { 5 };
	struct point points[NIGHTS];
	struct steps steps;
	for (size_t night = 0; night < NIGHTS; night++)
		points[night] = random_point(&random, night < 20 ? 2 : 3, 0.005, 3);
	points[19] = (struct point){ 0 };
	points[20] = (struct point){ .best = 0.1, .samples = 1, .failed = true };
	steps_of_points(points, NIGHTS, run_time, &steps);
	assert_int_equal(steps.count, 1);
	assert_int_equal(steps.items[0].previous, 18);
	assert_int_equal(steps.items[0].at, 21);
	assert_true(fabs(steps.items[0].after / steps.items[0].before - 1.5) < 0.01);
}

/* A profile's total of three samples repeats by chance, and one of 10,000 does not. */
TEST(a_total_of_few_samples_is_no_exact_count)
{
	static const struct {
		double before, after;
		enum verdict want;
	} cases[] = { { 3, 4, VERDICT_UNCHANGED },
		      { 2, 4, VERDICT_UNCHANGED },
		      { 200, 204, VERDICT_UNCHANGED },
		      { 3, 300, VERDICT_REGRESSED },
		      { 10000, 10200, VERDICT_REGRESSED } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct point points[12];
		for (size_t run = 0; run < COUNT_OF(points); run++)
			points[run] = (struct point){ .best = 1e5 * (run + 1 < COUNT_OF(points) ? cases[i].before
												: cases[i].after),
						      .samples = 1 };
		if (compare_last_points(points, COUNT_OF(points), total_traits(true)).verdict != cases[i].want)
			fail_msg("from %g to %g samples", cases[i].before, cases[i].after);
	}
}

TEST(a_truncated_mean_must_change_by_more_than_one)
{
	static const struct {
		double before, after;
		enum verdict want;
	} cases[] = { { 0, 1, VERDICT_UNCHANGED },   { 1, 0, VERDICT_UNCHANGED },      { 2, 1, VERDICT_UNCHANGED },
		      { 10, 11, VERDICT_UNCHANGED }, { 0, 8, VERDICT_REGRESSED },      { 8, 0, VERDICT_IMPROVED },
		      { 16, 24, VERDICT_REGRESSED }, { 1000, 1016, VERDICT_REGRESSED } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct point points[12];
		for (size_t run = 0; run < COUNT_OF(points); run++)
			points[run] =
				(struct point){ .best = run + 1 < COUNT_OF(points) ? cases[i].before : cases[i].after,
						.samples = 1 };
		if (compare_last_points(points, COUNT_OF(points), (struct metric_traits){ .is_truncated = true })
			    .verdict != cases[i].want)
			fail_msg("from %g to %g", cases[i].before, cases[i].after);
	}
}

TEST(one_preempted_call_among_many_does_not_swamp_their_spread)
{
	double samples[1000];
	for (size_t i = 0; i < COUNT_OF(samples); i++)
		samples[i] = i ? 1e-6 : 4e-3;
	assert_true(point_of_samples(samples, COUNT_OF(samples), (struct metric_traits){ 0 }).deviation < 0.04);
}

RUN_TESTS(cmocka_unit_test(a_truncated_mean_must_change_by_more_than_one),
	  cmocka_unit_test(a_total_of_few_samples_is_no_exact_count),
	  cmocka_unit_test(one_preempted_call_among_many_does_not_swamp_their_spread),
	  cmocka_unit_test(findings_are_told_apart), cmocka_unit_test(one_tick_of_a_coarse_timer_is_no_change),
	  cmocka_unit_test(a_step_shows_at_any_scale_and_past_odd_values),
	  cmocka_unit_test(whether_a_metric_is_exact_is_learned_from_its_values),
	  cmocka_unit_test(zero_and_negative_values_compare),
	  cmocka_unit_test(steps_are_found_at_their_night_and_nothing_else_is),
	  cmocka_unit_test(a_step_on_the_same_binary_has_to_last), cmocka_unit_test(gaps_and_failures_widen_a_step))
