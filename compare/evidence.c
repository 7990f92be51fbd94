#include "compare/evidence.h"

#include "base/process/parallel.h"
#include "compare/inside/inside.h"

/* Bounds the earlier profiles and the code that are in memory at once. */
enum { TESTS_AT_ONCE = 100 };

static void compare_test(void *tests, size_t index)
{
	const struct profiled_test *test = (const struct profiled_test *)tests + index;
	*test->result = hotspots_compare(test->profiles[BEFORE], test->profiles[AFTER], &test->hints);
}

static void compare_again(void *tests, size_t index)
{
	struct profiled_test *test = (struct profiled_test *)tests + index;
	if (!test->hints.earlier.count && !test->hints.detailed[BEFORE])
		return;
	hotspots_free(*test->result);
	compare_test(tests, index);
	vector_for_each(profile, &test->hints.earlier)
		profile_free(*profile);
	vector_clear(&test->hints.earlier);
	for (enum side side = BEFORE; side < SIDES; side++)
		profile_free(TAKE(test->hints.detailed[side]));
}

static void load_code(struct evidence_source *source, struct profiled_test *tests, size_t count)
{
	AUTO_VECTOR VECTOR(struct code_request) requests = { 0 };
	for (struct profiled_test *test = tests; test < tests + count; test++) {
		bool *wanted[SIDES];
		if (!inside_choose_code(*test->result, wanted))
			continue;
		for (enum side side = BEFORE; side < SIDES; side++) {
			test->hints.detailed[side] = profile_borrow_symbols(test->profiles[side]);
			vector_push(&requests, { .profile = test->hints.detailed[side], .wanted = wanted[side] });
		}
	}
	if (requests.count)
		source->load_code(source, requests.items, requests.count);
	vector_for_each(request, &requests)
		free(request->wanted);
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
		if (found && source->load_earlier)
			source->load_earlier(source, suspects, found);
		load_code(source, suspects, found);
		parallel_for(found, compare_again, suspects);
	}
}
