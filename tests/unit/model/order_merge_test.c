#include "model/order_merge.h"

#include <stdio.h>

#include "tests/support/unit.h"

enum { REVISIONS = 24, SERIES = 4 };

enum naming { NUMBERS, KNOWN_HASHES, UNKNOWN_HASHES, SOME_KNOWN, NAMINGS };

struct case_of_series {
	char names[SERIES][REVISIONS][16];
	struct merged_order orders[SERIES * REVISIONS];
	size_t revisions[SERIES * REVISIONS];
	size_t count;
};

/* Each series has some of the revisions, at any time. It spells hashes at its own length. */
static void make_case(struct random *random, enum naming naming, struct case_of_series *out)
{
	uint64_t known = naming == KNOWN_HASHES ? UINT64_MAX : naming == SOME_KNOWN ? random_next(random) : 0;
	for (size_t series = 0; series < SERIES; series++) {
		double share = random_unit(random);
		for (size_t revision = 0; revision < REVISIONS; revision++) {
			if (random_unit(random) > share)
				continue;
			char *name = out->names[series][revision];
			if (naming == NUMBERS)
				snprintf(name, sizeof out->names[0][0], "%zu", revision * 7);
			else
				snprintf(name, sizeof out->names[0][0], "a%02zxbcde%.*s", revision * 11 % REVISIONS,
					 (int)series, "fff");
			bool is_known = known >> revision & 1;
			out->revisions[out->count] = revision;
			out->orders[out->count++] = (struct merged_order){
				.order = { .name = name,
					   .is_hash = naming != NUMBERS,
					   .graph = is_known,
					   .commit = is_known ? (int64_t)revision + 1 : 0,
					   .time = (double)random_below(random, 50) },
				.series = series,
			};
		}
	}
}

static bool are_related(const struct merged_order *a, const struct merged_order *b)
{
	return !a->order.is_hash || (a->order.graph && b->order.graph);
}

static void check_positions(const struct case_of_series *merged, bool series_agree, uint64_t seed)
{
	for (size_t i = 0; i < merged->count; i++) {
		for (size_t j = 0; j < i; j++) {
			const struct merged_order *a = &merged->orders[i], *b = &merged->orders[j];
			int wanted = COMPARE(merged->revisions[i], merged->revisions[j]);
			int got = COMPARE(a->position, b->position);
			bool is_settled = !wanted || are_related(a, b) || (series_agree && a->series == b->series);
			if (is_settled ? got != wanted : !got)
				fail_msg("seed %d: %s is at %zu, and %s at %zu", (int)seed, a->order.name, a->position,
					 b->order.name, b->position);
		}
	}
}

TEST(every_chain_and_every_series_keeps_its_order_whatever_the_clocks_say)
{
	for (uint64_t seed = 1; seed <= 400; seed++) {
		struct case_of_series merged = { 0 };
		make_case(&(struct random){ seed }, seed % NAMINGS, &merged);
		orders_merge(merged.orders, merged.count);
		check_positions(&merged, true, seed);
	}
}

TEST(ancestry_holds_where_the_series_contradict_each_other)
{
	for (uint64_t seed = 1; seed <= 400; seed++) {
		struct random random = { seed };
		struct case_of_series merged = { 0 };
		make_case(&random, SOME_KNOWN, &merged);
		for (size_t i = 1; i < merged.count; i++) {
			size_t j = random_below(&random, i);
			if (merged.orders[i].series != merged.orders[j].series)
				continue;
			struct merged_order order = merged.orders[i];
			size_t revision = merged.revisions[i];
			merged.orders[i] = merged.orders[j];
			merged.revisions[i] = merged.revisions[j];
			merged.orders[j] = order;
			merged.revisions[j] = revision;
		}
		orders_merge(merged.orders, merged.count);
		check_positions(&merged, false, seed);
	}
}

TEST(time_interleaves_unrelated_hashes_and_a_dirty_one_stays_apart)
{
	struct merged_order orders[] = {
		{ { "ddddddd", true, .time = 1 }, .series = 0 },       { { "bbbbbbb", true, .time = 3 }, .series = 0 },
		{ { "ccccccc", true, .time = 2 }, .series = 1 },       { { "BBBBBBB0", true, .time = 9 }, .series = 1 },
		{ { "bbbbbbb-dirty", true, .time = 4 }, .series = 2 }, { { "aaaaaaa", true, .time = 5 }, .series = 2 },
	};
	static const size_t wanted[] = { 0, 2, 1, 2, 3, 4 };
	orders_merge(orders, COUNT_OF(orders));
	for (size_t i = 0; i < COUNT_OF(orders); i++)
		assert_int_equal(orders[i].position, wanted[i]);
}

RUN_TESTS(cmocka_unit_test(every_chain_and_every_series_keeps_its_order_whatever_the_clocks_say),
	  cmocka_unit_test(ancestry_holds_where_the_series_contradict_each_other),
	  cmocka_unit_test(time_interleaves_unrelated_hashes_and_a_dirty_one_stays_apart))
