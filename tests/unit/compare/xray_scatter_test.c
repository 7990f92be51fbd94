#include "compare/hotspots.h"
#include "tests/support/unit.h"

static struct profile *traced(const char *event, uint64_t slower)
{
	static const char *const names[] = { "a", "b", "c" };
	struct profile *profile = profile_new("test", ORIGIN_XRAY);
	vector_push(&profile->events, { .name = event });
	vector_push(&profile->binaries, { .path = "app", .costs = profile_new_costs(profile) });
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct cost *costs = profile_new_costs(profile);
		costs[0] = (struct cost){ .samples = 10, .period = 1000000 + (i == 0 ? slower : 0) };
		cost_add(&profile->events.items[0].total, costs[0]);
		vector_push(&profile->symbols, { .name = names[i], .costs = costs });
	}
	return profile;
}

static double upper_bound(const char *event)
{
	SCOPED(profile) before = traced(event, 0);
	SCOPED(profile) after = traced(event, 200000);
	SCOPED(hotspots) hotspots = hotspots_compare(before, after, &(struct hotspot_hints){ 0 });
	assert_true(hotspots->main_event->verdict == VERDICT_UNCHANGED);
	return hotspots->main_event->symbols[0].high;
}

TEST(nanoseconds_are_as_uncertain_as_ticks)
{
	assert_true(upper_bound("xray-ns") == upper_bound("xray-ticks"));
}

RUN_TESTS(cmocka_unit_test(nanoseconds_are_as_uncertain_as_ticks))
