#include "compare/test_profiles.h"

#include <math.h>

static struct hotspot_hints hints_of(const struct compared_runs *runs, const struct test_change *change)
{
	struct hotspot_hints hints = { .same_binary = change->same_binary,
				       .rounds = change->test->paired ? change->test->rounds : NULL };
	for (size_t kind = 0; kind < TIMED_KINDS; kind++) {
		size_t row = runs->metric_count + kind;
		if (change->metrics[row].from_history || test_row_is_judged(runs, change, row))
			hints.totals[kind] = &change->metrics[row];
	}
	for (size_t i = 0; i < runs->metric_count && !hints.time; i++)
		if (compared_row_is_time(runs, i) && !isnan(change->metrics[i].ratio))
			hints.time = &change->metrics[i];
	return hints;
}

void test_profiles_compare(const struct compared_runs *runs, struct test_change *changes)
{
	AUTO_VECTOR VECTOR(struct profiled_test) tests = { 0 };
	for (struct test_change *change = changes; change < changes + runs->test_count; change++) {
		const struct compared_test *test = change->test;
		/* A failed test may have stopped at any point, so its profile is not comparable. */
		if ((change->status == TEST_PASSED || test->profile_lag) && test->profiles[BEFORE] &&
		    test->profiles[AFTER])
			vector_push(&tests, { .name = test->name,
					      .profiles = { test->profiles[BEFORE], test->profiles[AFTER] },
					      .hints = hints_of(runs, change),
					      .result = &change->hotspots });
	}
	profiled_tests_compare(tests.items, tests.count, runs->evidence);
}
