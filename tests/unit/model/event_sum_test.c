#include "model/event_sum.h"
#include "tests/support/unit.h"

TEST(events_add_up_only_across_pmus)
{
	static const struct {
		const char *events, *want;
	} cases[] = {
		{ "cpu_atom/cycles/P cpu_core/cycles/P", "cycles" },
		{ "cpu_atom/cycles:Pu/ cpu_core/cpu-cycles/u", "cycles:u" },
		{ "a53/cycles/k a53/inst_retired/k a72/cycles/k a72/inst_retired/k x1/cycles/k",
		  "cycles:k instructions:k" },
		{ "a53/cycles/u a72/cycles/k", "a53/cycles/u a72/cycles/k" },
		{ "cpu/cycles/ cpu/cycles/#2", "cpu/cycles/ cpu/cycles/#2" },
		{ "cycles cpu_core/cycles/", "cycles cpu_core/cycles/" },
		{ "cycles/period=9/ cycles/period=99/", "cycles/period=9/ cycles/period=99/" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(profile) profile = profile_new("test", ORIGIN_PERF);
		for (char *rest = arena_text(&profile->arena, cases[i].events); rest;)
			vector_add(&profile->events)->name = strsep(&rest, " ");
		AUTO_VECTOR struct event_sums sums = event_sums_of(profile);
		AUTO_BUFFER got = { 0 };
		vector_for_each(sum, &sums)
			buffer_printf(&got, "%s%s", got.size ? " " : "", event_sum_name(profile, sum, &profile->arena));
		assert_string_equal(buffer_text(&got), cases[i].want);
	}
}

TEST(modifiers_say_what_an_event_covers)
{
	static const struct {
		const char *name;
		enum coverage want;
	} cases[] = {
		{ "cpu-clock", COVERS_ALL },	      { "cpu-clock:u", COVERS_USER },
		{ "cycles:ppp", COVERS_ALL },	      { "cycles:uk", COVERS_ALL },
		{ "cycles:kH", COVERS_KERNEL },	      { "cpu/cycles,period=9/upp", COVERS_USER },
		{ "cpu-clock/freq=99/", COVERS_ALL }, { "cpu_core/cycles:Pu/", COVERS_USER },
		{ "sched:sched_wakeup", COVERS_ALL }, { "cpu/event=0x3c,umask=0/k", COVERS_KERNEL },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (event_coverage(cases[i].name) != cases[i].want)
			fail_msg("%s covers %d", cases[i].name, event_coverage(cases[i].name));
}

TEST(the_kernel_is_told_from_what_it_maps_into_processes)
{
	static const char *const kernel[] = { "[kernel]", "[nf_tables]", "/lib/modules/6.1/ext4.ko", "/m/xfs.ko.zst" };
	static const char *const user[] = { "[vdso]", "[vectors]", "[JIT app cache]", "/opt/kernel", "/a.ko/app", "" };
	for (size_t i = 0; i < COUNT_OF(kernel); i++)
		assert_true(binary_is_kernel(kernel[i]));
	for (size_t i = 0; i < COUNT_OF(user); i++)
		assert_false(binary_is_kernel(user[i]));
}

RUN_TESTS(cmocka_unit_test(events_add_up_only_across_pmus), cmocka_unit_test(modifiers_say_what_an_event_covers),
	  cmocka_unit_test(the_kernel_is_told_from_what_it_maps_into_processes))
