#include <math.h>

#include "tests/support/unit.h"
#include "views/comparison/json.h"

enum { TESTS = 12, RUNS = 6, FUNCTIONS = 8, METRICS = 2 };

static const struct compared_metric metrics[METRICS] = {
	{ .name = "execution_time", .unit = "s", .traits.follows_binary = true },
	{ .name = "score", .traits.bigger_is_better = true },
};

/* Cycles and instructions of a few functions. Some are missing, and some twice as costly. */
static struct profile *random_profile(struct random *random)
{
	struct profile *profile = profile_new("test", ORIGIN_PERF);
	profile->threshold = DEFAULT_THRESHOLD;
	profile->incomplete = random_below(random, 12) == 0;
	vector_push(&profile->events, { .name = random_below(random, 8) ? "cpu-clock" : "cycles" });
	vector_push(&profile->events, { .name = "instructions" });
	vector_push(&profile->binaries, { .path = "/bin/\"app\"", .costs = profile_new_costs(profile) });
	for (int function = 0; function < FUNCTIONS; function++) {
		if (random_below(random, 10) == 0)
			continue;
		struct cost *costs = profile_new_costs(profile);
		for (size_t event = 0; event < profile->events.count; event++) {
			uint64_t samples = (random_below(random, 8) ? 2000 : 4000) + random_below(random, 40);
			costs[event] = (struct cost){ .samples = samples, .period = 1000 * samples };
			cost_add(&profile->events.items[event].total, costs[event]);
		}
		vector_push(&profile->symbols,
			    { .name = arena_printf(&profile->arena, "f%d<é>", function), .costs = costs });
	}
	return profile;
}

static struct point *random_points(struct random *random, struct arena *arena)
{
	static const double odd_values[] = { 0, -0.0, -3, 1e-300, 1e300, 1.5 };
	struct point *points = arena_alloc(arena, (METRICS + TIMED_KINDS) * RUNS, sizeof *points);
	for (size_t i = 0; i < METRICS * RUNS; i++) {
		points[i].samples = random_below(random, 10) != 0;
		points[i].binary = (uint32_t)random_below(random, 3);
		points[i].best = random_below(random, 6) ? 1 + random_unit(random) / 100
							 : odd_values[random_below(random, COUNT_OF(odd_values))];
	}
	return points;
}

static struct comparison *random_comparison(struct random *random, enum comparison_detail detail)
{
	AUTO_ARENA arena = { 0 };
	struct compared_test tests[TESTS] = { 0 };
	for (size_t i = 0; i < TESTS; i++) {
		tests[i].name = arena_printf(&arena, "test\t%zu", i);
		tests[i].points = random_points(random, &arena);
		for (enum side side = BEFORE; side < SIDES; side++) {
			tests[i].present[side] = random_below(random, 10) != 0;
			tests[i].failed[side] = random_below(random, 8) == 0;
			if (random_below(random, 10))
				tests[i].profiles[side] = random_profile(random);
			else
				tests[i].profile_errors[side] = "it is cut short";
		}
	}
	struct comparison *comparison = comparison_new();
	comparison->before = (struct comparison_side){ .file = "old.data" };
	comparison->after = (struct comparison_side){
		.id = 2, .suite = "nts", .machine = "bot", .order = "0123456789abcdef", .short_order = "0123456"
	};
	vector_push(&comparison->machine_differences, { .field = "os", .after = "new" });
	struct order_name orders[RUNS];
	for (size_t i = 0; i < RUNS; i++)
		orders[i] = (struct order_name){ .id = 1 + (int64_t)i, .order = "earlier" };
	const struct compared_runs runs = { .metrics = metrics,
					    .metric_count = METRICS,
					    .tests = tests,
					    .test_count = TESTS,
					    .columns = RUNS,
					    .history = RUNS,
					    .orders = orders,
					    .column = { [BEFORE] = RUNS - 2, [AFTER] = RUNS - 1 } };
	comparison_fill(comparison, &runs, (struct comparison_options){ .detail = detail });
	for (size_t i = 0; i < TESTS; i++)
		for (enum side side = BEFORE; side < SIDES; side++)
			profile_free((struct profile *)tests[i].profiles[side]);
	return comparison;
}

/* This fails for a key that the writer has and the reader lacks. */
TEST(what_is_written_reads_back_the_same)
{
	static const char *const rare_keys[] = { "\"spark\"", "\"at_most\"",   "\"moved_with\"",
						 "\"cause\"", "\"earlier\":{", "\"culprit\":{" };
	struct random random = { .state = 1 };
	AUTO_BUFFER all = { 0 };
	for (int round = 0; round < 60; round++) {
		SCOPED(comparison) made = random_comparison(&random, round % (COMPARISON_LEAN + 1));
		SCOPED(comparison) read = NULL;
		AUTO_BUFFER first = { 0 };
		AUTO_BUFFER second = { 0 };
		comparison_write(made, &first);
		assert_ok(comparison_read(buffer_bytes(&first), &read));
		comparison_write(read, &second);
		assert_string_equal(buffer_text(&first), buffer_text(&second));
		assert_memory_equal(&made->summary, &read->summary, sizeof made->summary);
		buffer_add_text(&all, buffer_text(&first));
	}
	for (size_t i = 0; i < COUNT_OF(rare_keys); i++)
		assert_non_null(strstr(buffer_text(&all), rare_keys[i]));
}

static struct error *read_text(const char *text, struct comparison **out)
{
	return comparison_read((struct bytes){ .data = (const uint8_t *)text, .size = strlen(text) }, out);
}

TEST(a_newer_servers_words_are_taken_as_unknown)
{
	SCOPED(comparison) comparison = NULL;
	assert_ok(read_text("{\"after\": {\"id\": 4}, \"summary\": {\"tests\": 1, \"regressed\": 1}, \"new\": 1,"
			    " \"tests\": [{\"status\": \"muted\", \"metrics\": [{\"finding\": \"overheated\"}]}]}",
			    &comparison));
	const struct test_comparison *test = &comparison->tests.items[0];
	assert_int_equal(comparison->summary.verdicts[VERDICT_REGRESSED], 1);
	assert_false(comparison_side_exists(&comparison->before));
	assert_string_equal(test->name, "");
	assert_int_equal(test->status, TEST_PASSED);
	assert_int_equal(test->metrics.items[0].finding, FINDING_UNKNOWN);
	assert_true(isnan(test->metrics.items[0].ratio));
}

TEST(a_reply_that_is_no_comparison_is_refused)
{
	static const char *const replies[] = {
		"{}", "[]", "null", "{\"after\": {\"id\": 4}}", "{\"summary\": {\"regressed\": 0}}",
	};
	SCOPED(comparison) comparison = NULL;
	for (size_t i = 0; i < COUNT_OF(replies); i++)
		assert_fails(read_text(replies[i], &comparison), ERR_INPUT, "not a comparison");
	assert_fails(read_text("<html>", &comparison), ERR_INPUT, "not JSON");
	assert_null(comparison);
}

RUN_TESTS(cmocka_unit_test(what_is_written_reads_back_the_same),
	  cmocka_unit_test(a_newer_servers_words_are_taken_as_unknown),
	  cmocka_unit_test(a_reply_that_is_no_comparison_is_refused))
