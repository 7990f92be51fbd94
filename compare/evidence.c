#include "compare/evidence.h"

#include "base/process/parallel.h"

/* Bounds the earlier profiles that are in memory at once. */
enum { TESTS_AT_ONCE = 100 };

static void compare_test(void *tests, size_t index)
{
	const struct profiled_test *test = (const struct profiled_test *)tests + index;
	*test->result = hotspots_compare(test->profiles[BEFORE], test->profiles[AFTER], &test->hints);
}

static void compare_again(void *tests, size_t index)
{
	struct profiled_test *test = (struct profiled_test *)tests + index;
	if (!test->hints.earlier.count)
		return;
	hotspots_free(*test->result);
	compare_test(tests, index);
	vector_for_each(profile, &test->hints.earlier)
		profile_free(*profile);
	vector_clear(&test->hints.earlier);
}

void profiled_tests_compare(const struct profiled_test *tests, size_t count, struct evidence_source *source)
{
	parallel_for(count, compare_test, (void *)tests);
	struct profiled_test suspects[TESTS_AT_ONCE];
	for (size_t next = 0; source && next < count;) {
		size_t found = 0;
		for (; next < count && found < TESTS_AT_ONCE; next++)
			if (hotspots_name_functions(*tests[next].result))
				suspects[found++] = tests[next];
		if (found)
			source->load(source, suspects, found);
		parallel_for(found, compare_again, suspects);
	}
}
