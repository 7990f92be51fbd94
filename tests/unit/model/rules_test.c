#include "model/identity.h"
#include "model/order.h"
#include "model/status.h"
#include "model/value.h"
#include "tests/support/unit.h"

TEST(which_events_are_times)
{
	static const struct {
		const char *name;
		bool is_time;
	} cases[] = {
		{ "cpu-clock", true },	 { "task-clock:u", true },
		{ "xray-ns", true },	 { "cpu-clock/period=1000/u", true },
		{ "offcpu-time", true }, { "sched:sched_stat_runtime", true },
		{ "xray-ticks", false }, { "syscalls:sys_enter_clock_gettime", false },
		{ "cycles:u", false },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if ((event_kind(cases[i].name) == EVENT_TIME) != cases[i].is_time ||
		    (event_unit(cases[i].name) != NULL) != cases[i].is_time)
			fail_msg("%s", cases[i].name);
}

TEST(which_orders_are_hashes)
{
	static const struct {
		const char *order, *other_order;
		bool is_hash;
	} cases[] = {
		{ "abc1234", "", true },
		{ "ABCDEF0123", "", true },
		{ "abc123", "", false },
		{ "abc1234-dirty", "", true },
		{ "abc1234-clean", "", false },
		{ "1234567890", "", false },
		{ "1234567890", "0987654321", false },
		{ "1234567890", "abcdef0123", true },
		{ "1234567890", "abcdef012", false },
		{ "1234567890123456789012345678901234567890", "", true },
		{ "a123456789012345678901234567890123456789012345678901234567890123", "", true },
		{ "a1234567890123456789012345678901234567890123456789012345678901234", "", false },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct hash_lengths lengths = { 0 };
		hash_lengths_add(&lengths, cases[i].other_order);
		if (order_is_hash(cases[i].order, lengths) != cases[i].is_hash)
			fail_msg("%s beside %s", cases[i].order, cases[i].other_order);
	}
}

TEST(which_metrics_a_status_fails)
{
	SCOPED(suite) suite = suite_new("test");
	static const struct suite_metric metrics[] = {
		{ .name = "wall_time" },
		{ .name = "mem_bytes" },
		{ .name = "score" },
		{ .name = "wall_status", .type = METRIC_STATUS },
		{ .name = "mem_status", .type = METRIC_STATUS },
		{ .name = "hash_status", .type = METRIC_STATUS },
		{ .name = "outcome", .type = METRIC_STATUS },
	};
	for (size_t i = 0; i < COUNT_OF(metrics); i++)
		vector_push(&suite->metrics, metrics[i]);
	static const struct {
		const char *status;
		double value;
		bool failed[3]; /* Of the first three metrics. */
	} cases[] = {
		{ "wall_status", 0, { false, false, false } },	{ "wall_status", 1, { true, false, false } },
		{ "wall_status", 2, { false, false, false } },	{ "wall_status", 139, { true, false, false } },
		{ "wall_status", NAN, { true, false, false } }, { "mem_status", 1, { false, true, false } },
		{ "hash_status", 1, { false, false, false } },	{ "outcome", 1, { true, true, true } },
		{ "score", 1, { false, false, false } },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct suite_metric *status = suite_find_metric(suite, cases[i].status);
		bool any = false;
		for (size_t at = 0; at < COUNT_OF(cases[i].failed); at++) {
			if (status_is_failure(suite, status, cases[i].value, &metrics[at]) != cases[i].failed[at])
				fail_msg("%s = %g, for %s", cases[i].status, cases[i].value, metrics[at].name);
			any |= cases[i].failed[at];
		}
		assert_int_equal(status_is_failure(suite, status, cases[i].value, NULL), any);
	}
}

TEST(a_value_is_the_best_finite_sample)
{
	static const double samples[] = { NAN, INFINITY, -INFINITY, 3, -1, 5, 4 };
	assert_true(value_of_samples(samples, COUNT_OF(samples), false, false) == -1);
	assert_true(value_of_samples(samples, COUNT_OF(samples), true, false) == 5);
	assert_true(isnan(value_of_samples(samples, 3, false, false)));
}

TEST(a_value_may_be_the_median_finite_sample)
{
	static const double samples[] = { NAN, INFINITY, 3, -1, 5, 4 }, huge[] = { 0x1p1023, 0x1.8p1023 };
	assert_true(value_of_samples(samples, 5, false, true) == 3);
	assert_true(value_of_samples(samples, 6, true, true) == 3.5);
	assert_true(value_of_samples(huge, 2, false, true) == 0x1.4p1023);
	assert_true(isnan(value_of_samples(samples, 2, false, true)));
}

RUN_TESTS(cmocka_unit_test(which_events_are_times), cmocka_unit_test(which_orders_are_hashes),
	  cmocka_unit_test(which_metrics_a_status_fails), cmocka_unit_test(a_value_is_the_best_finite_sample),
	  cmocka_unit_test(a_value_may_be_the_median_finite_sample))
