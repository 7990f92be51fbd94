#include "base/radix.h"

#include "tests/support/unit.h"

struct item {
	uint64_t key;
	uint32_t place;
};

static uint64_t key_of(const void *item)
{
	return ((const struct item *)item)->key;
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: COMPARE(a->place, b->place);
}

TEST(sorts_as_a_stable_qsort_would)
{
	struct random random = { 1 };
	for (int round = 0; round < 300; round++) {
		AUTO_VECTOR VECTOR(struct item) ours = { 0 };
		AUTO_VECTOR VECTOR(struct item) expected = { 0 };
		uint64_t bits = UINT64_MAX;
		for (uint64_t thinning = random_below(&random, 6); thinning; thinning--)
			bits &= random_next(&random);
		for (uint32_t place = 0, count = (uint32_t)random_below(&random, 200); place < count; place++) {
			vector_push(&ours, (struct item){ random_next(&random) & bits, place });
			vector_push(&expected, ours.items[place]);
		}
		vector_sort_by(&ours, key_of);
		vector_sort(&expected, compare_items);
		for (size_t i = 0; i < ours.count; i++)
			assert_int_equal(ours.items[i].place, expected.items[i].place);
	}
}

RUN_TESTS(cmocka_unit_test(sorts_as_a_stable_qsort_would))
