#include "compare/geomean.h"

#include <math.h>

#include "tests/support/unit.h"

enum { TESTS = 20, MOST_RUNS = 50, ROWS = 1 + TIMED_KINDS };

struct nights {
	struct point points[TESTS][ROWS * MOST_RUNS];
	struct compared_test tests[TESTS];
};

static double normal(struct random *random)
{
	return sqrt(-2 * log(1 - random_unit(random))) * cos(2 * M_PI * random_unit(random));
}

/* Each test has 1% of noise. The machine has `common` more, and is 20% slower on the share `slow` of the nights. */
static struct geomean last_night(struct random *random, size_t count, double common, double slow)
{
	static const struct compared_metric metric = { .name = "execution_time" };
	AUTO_FREE struct nights *nights = NEW(struct nights);
	for (size_t run = 0; run < count; run++) {
		double machine = exp(common * normal(random)) * (random_unit(random) < slow ? 1.2 : 1);
		for (size_t test = 0; test < TESTS; test++) {
			nights->tests[test].points = nights->points[test];
			nights->points[test][run] =
				(struct point){ .best = (double)(test + 1) * machine * exp(0.01 * normal(random)),
						.samples = 1,
						.failed = random_below(random, 30) == 0 };
		}
	}
	const struct compared_runs runs = { .metrics = &metric,
					    .metric_count = 1,
					    .tests = nights->tests,
					    .test_count = TESTS,
					    .columns = count,
					    .history = count,
					    .column = { [BEFORE] = count - 2, [AFTER] = count - 1 } };
	return geomean_compare(&runs, 0);
}

TEST(the_interval_covers_no_change_19_times_in_20)
{
	enum { ROUNDS = 600 };
	static const struct {
		const char *name;
		size_t runs;
		double common, slow, widest;
	} cases[] = {
		{ "no history", .runs = 2, .widest = 0.008 },
		{ "a week", .runs = 7, .common = 0.03, .widest = 0.13 },
		{ "a steady machine", .runs = MOST_RUNS, .widest = 0.008 },
		{ "tests that move together", .runs = MOST_RUNS, .common = 0.03, .widest = 0.11 },
		{ "a pool", .runs = MOST_RUNS, .slow = 0.1, .widest = 0.22 },
	};
	struct random random = { .state = 1 };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		double covered = 0, margin = 0;
		for (int round = 0; round < ROUNDS; round++) {
			struct geomean mean = last_night(&random, cases[i].runs, cases[i].common, cases[i].slow);
			assert_int_equal(mean.from_history, cases[i].runs > 2);
			covered += (fabs(log(mean.ratio)) <= log1p(mean.margin)) / (double)ROUNDS;
			margin += mean.margin / ROUNDS;
		}
		if (covered < 0.915 || margin > cases[i].widest)
			fail_msg("%s: it covers %.3f, with a margin of %.4f", cases[i].name, covered, margin);
	}
}

RUN_TESTS(cmocka_unit_test(the_interval_covers_no_change_19_times_in_20))
