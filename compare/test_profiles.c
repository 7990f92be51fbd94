#include "compare/test_profiles.h"

#include <math.h>

#include "base/process/parallel.h"

struct work {
	const struct compared_runs *runs;
	struct test_change *changes;
};

static struct hotspots *compare_profiles(const struct compared_runs *runs, const struct test_change *change)
{
	struct hotspot_hints hints = { .same_binary = change->same_binary };
	for (size_t kind = 0; kind < TIMED_KINDS; kind++) {
		const struct metric_change *total = &change->metrics[runs->metric_count + kind];
		hints.total_noise[kind] = total->from_history ? total->noise : 0;
	}
	for (size_t i = 0; i < runs->metric_count && !hints.time; i++)
		if ((i == 0 || runs->metrics[i].traits.follows_binary) && !isnan(change->metrics[i].ratio))
			hints.time = &change->metrics[i];
	return hotspots_compare(change->test->profiles[BEFORE], change->test->profiles[AFTER], &hints);
}

static void compare_test(void *context, size_t index)
{
	const struct work *work = context;
	struct test_change *change = &work->changes[index];
	/* A failed test may have stopped at any point, so its profile is not comparable. */
	if (change->status == TEST_PASSED && change->test->profiles[BEFORE] && change->test->profiles[AFTER])
		change->hotspots = compare_profiles(work->runs, change);
}

void test_profiles_compare(const struct compared_runs *runs, struct test_change *changes)
{
	parallel_for(runs->test_count, compare_test, &(struct work){ .runs = runs, .changes = changes });
}
