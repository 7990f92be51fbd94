#include "model/aspect.h"

#include "tests/support/unit.h"

TEST(which_metrics_are_sizes)
{
	static const struct {
		const char *name, *unit;
		bool bigger_is_better, is_size;
	} cases[] = {
		{ "code_size", "bytes", .is_size = true },
		{ "text", "KiB", .is_size = true },
		{ "size.__text", .is_size = true },
		{ "resident_set_size", .is_size = true },
		{ "peakRSS", .is_size = true },
		{ "execution_time", "seconds" },
		{ "resize" },
		{ "memcpy" },
		{ "size_pass_time" },
		{ "batch_size_8", "ms" },
		{ "copied", "bytes/s" },
		{ "bytes_per_second", .bigger_is_better = true },
		{ "größe 2" },
		{ "" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if ((metric_aspect(cases[i].name, cases[i].unit, cases[i].bigger_is_better) == ASPECT_SIZE) !=
		    cases[i].is_size)
			fail_msg("%s", cases[i].name);
}

RUN_TESTS(cmocka_unit_test(which_metrics_are_sizes))
