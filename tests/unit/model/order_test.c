#include "model/order.h"
#include "model/order_sort.h"
#include "tests/support/unit.h"

TEST(names_sort_as_versions)
{
	/* The names in a row are equal, and each row comes before the next. */
	static const char *const rows[][4] = {
		{ "1.9" },
		{ "1.10", "v1.010" },
		{ "7", "dev-7", "rc7", "7-arch" },
		{ "7-dirty" },
		{ "r9" },
		{ "17.0.6" },
		{ "llvmorg-18-init" },
		{ "llvmorg-18-init-99-gfffffff" },
		{ "18.1.0-dev" },
		{ "18.1.0.dev3" },
		{ "18.1.0-alpha" },
		{ "18.1.0-alpha.1" },
		{ "18.1.0-beta.2" },
		{ "18.1.0-beta.11" },
		{ "18.1.0-pre" },
		{ "18.1.0-rc1", "18.1.0rc1", "v18.1.0~rc1", "llvmorg-18.1.0-RC1" },
		{ "18.1.0-rc1-3-g9999999", "18.1.0-rc1-3-gabcdef0" },
		{ "18.1.0-rc1-3-g1234567-dirty" },
		{ "18.1.0-rc1-20-g0000000" },
		{ "18.1.0-rc2" },
		{ "18.1.0-rc10" },
		{ "18.1.0", "llvmorg-18.1.0" },
		{ "18.1.0-0-g1234567" },
		{ "18.1.0-500-g1234567" },
		{ "18.1.0.1" },
		{ "18.1.1" },
		{ "123456789012345678901234567890" },
		{ "trunk", "beta", "", "main-dirty" },
	};
	for (size_t i = 0; i < COUNT_OF(rows) * 4; i++) {
		for (size_t j = 0; j < COUNT_OF(rows) * 4; j++) {
			const char *a = rows[i / 4][i % 4], *b = rows[j / 4][j % 4];
			if (a && b && COMPARE(order_compare(a, b), 0) != COMPARE(i / 4, j / 4))
				fail_msg("'%s' against '%s'", a, b);
		}
	}
}

TEST(which_commit_an_order_names)
{
	static const struct {
		const char *order, *commit;
	} cases[] = {
		{ "ABCDEF0", "abcdef0" },
		{ "abcdef0-dirty", "abcdef0" },
		{ "v1.2-5-gabcdef0-dirty", "abcdef0" },
		{ "v1.2-gabcdef0", "" },
		{ "abcdef", "" },
		{ "-dirty", "" },
		{ NULL, "" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(order_commit(cases[i].order).text, cases[i].commit);
}

TEST(time_only_interleaves_the_chains)
{
	static const struct sorted_order wanted[] = {
		{ "1", .time = 90 },
		{ "2", .time = 5 },
		{ "aaaaaaa", true, .graph = 1, .commit = 1, .time = 99 },
		{ "bbbbbbb", true, .graph = 1, .commit = 2, .time = 10 },
		{ "ccccccc", true, .time = 20 },
		{ "ccccccc-dirty", true, .time = 70 },
		{ "ddddddd", true, .graph = 7, .commit = 7, .time = 30 },
		{ "eeeeeee", true, .graph = 1, .commit = 3, .time = 40 },
		{ "3", .time = 50 },
	};
	enum { COUNT = COUNT_OF(wanted) };
	for (size_t shift = 0; shift < COUNT; shift++) {
		struct sorted_order orders[COUNT];
		for (size_t i = 0; i < COUNT; i++) {
			orders[i] = wanted[(i * 2 + shift) % COUNT];
			orders[i].index = i;
		}
		orders_sort(orders, COUNT);
		for (size_t i = 0; i < COUNT; i++)
			assert_string_equal(orders[i].name, wanted[i].name);
	}
}

RUN_TESTS(cmocka_unit_test(names_sort_as_versions), cmocka_unit_test(which_commit_an_order_names),
	  cmocka_unit_test(time_only_interleaves_the_chains))
