/* Generated machines of the kinds that real teams have, replayed night by night. */
#include <math.h>

#include "compare/history/entries.h"
#include "tests/support/histories.h"

enum { TESTS = 30, NIGHTS = 100, WINDOW = 64, SETTLED = 25, KINDS = 4, SEEDS = 3 };
/* The analysis updates only the entries of so many nights. */
enum { UPDATED = 16 };
/* Every test of the first half gets 15% slower once. */
enum { PLANTED = TESTS / 2 };

struct machine {
	const char *name;
	double pool;	/* How much the tests' speeds differ between the kinds of runner. */
	double wobble;	/* The deviation of a common factor, to which the tests respond unequally. */
	double spikes;	/* The share of values that are disturbed. */
	size_t slowest; /* The most runs after which a step must be confirmed. */
	double at_once; /* The least share of steps that the night's comparison must find or suspect. */
};

static size_t planted_night(size_t test)
{
	return test < PLANTED ? SETTLED + 5 + 4 * test : SIZE_MAX;
}

static void generate(const struct machine *machine, struct random *random, struct point points[TESTS][NIGHTS])
{
	size_t kinds[NIGHTS];
	double common[NIGHTS];
	for (size_t night = 0; night < NIGHTS; night++) {
		kinds[night] = random_below(random, KINDS);
		common[night] = machine->wobble * random_normal(random);
	}
	for (size_t test = 0; test < TESTS; test++) {
		double offsets[KINDS], response = 0.4 + 1.2 * random_unit(random);
		for (size_t kind = 0; kind < KINDS; kind++)
			offsets[kind] = machine->pool * ((double)kind + random_normal(random));
		for (size_t night = 0; night < NIGHTS; night++) {
			double y = offsets[kinds[night]] + response * common[night] + 0.005 * random_normal(random);
			y += night >= planted_night(test) ? 0.14 : 0;
			y += random_unit(random) < machine->spikes ? 0.05 + 0.3 * random_unit(random) : 0;
			points[test][night] = (struct point){ .best = (double)(test + 1) * exp(y), .samples = 1 };
		}
	}
}

struct score {
	size_t confirmed, noticed, red_nights;
	bool has_false_entry[TESTS + 1];
};

static void score_entries(const struct machine *machine, const struct entries *found, size_t first, size_t night,
			  struct score *score)
{
	vector_for_each(entry, found) {
		size_t test = MIN(entry->test, TESTS), at = first + entry->step.at, planted = planted_night(test);
		if (!entry->step.confirmed || at < SETTLED || at + UPDATED < night)
			continue;
		if (at + 1 < planted || at > planted + 1)
			score->has_false_entry[test] = true;
		else
			score->confirmed += night == planted + machine->slowest;
	}
}

static void replay_night(const struct machine *machine, struct point points[TESTS][NIGHTS], size_t night,
			 struct score *score)
{
	static const uint32_t fields[WINDOW];
	size_t columns = MIN(night + 1, WINDOW), first = night + 1 - columns;
	const struct point *tests[TESTS];
	for (size_t test = 0; test < TESTS; test++)
		tests[test] = points[test] + first;
	struct test_sample sample = test_sample_of(TESTS, columns);
	sample.tests = tests;
	struct entry_search search = {
		.rows = &(struct entry_row){ .family = 0 }, .row_count = 1, .columns = columns, .machine_fields = fields
	};
	entry_search_begin(&search, sample, &(struct entries){ 0 });
	struct run_pair pair = run_pair_of(search.models, columns - 2, columns - 1);
	bool is_red = false;
	for (size_t test = 0; test < TESTS; test++) {
		entry_search_add_test(&search, test, tests[test], &(struct entries){ 0 });
		struct metric_change change = metric_compare(&pair, tests[test]);
		if (night == planted_night(test))
			score->noticed += change.verdict == VERDICT_REGRESSED || change.finding == FINDING_UNCONFIRMED;
		else
			is_red |= change.verdict == VERDICT_REGRESSED;
	}
	score->red_nights += is_red;
	entry_search_end(&search);
	score_entries(machine, &search.found, first, night, score);
	entry_search_clear(&search);
}

TEST(steps_are_told_and_what_the_machine_does_is_not)
{
	static const struct machine machines[] = {
		{ "steady", .slowest = 1, .at_once = 1 },
		{ "a pool", .pool = 0.1, .slowest = 5, .at_once = 0.9 },
		{ "a common factor", .wobble = 0.04, .slowest = 5, .at_once = 0.9 },
		{ "spikes", .spikes = 0.02, .slowest = 5, .at_once = 0.6 },
	};
	static struct point points[TESTS][NIGHTS];
	for (const struct machine *machine = machines; machine < machines + COUNT_OF(machines); machine++) {
		size_t confirmed = 0, noticed = 0, red_nights = 0, false_entries = 0;
		for (uint64_t seed = 1; seed <= SEEDS; seed++) {
			struct score score = { 0 };
			generate(machine, &(struct random){ seed }, points);
			for (size_t night = SETTLED; night < NIGHTS; night++)
				replay_night(machine, points, night, &score);
			confirmed += score.confirmed;
			noticed += score.noticed;
			red_nights += score.red_nights;
			for (size_t test = 0; test <= TESTS; test++)
				false_entries += score.has_false_entry[test];
		}
		if (confirmed + 1 < SEEDS * PLANTED || (double)noticed < machine->at_once * SEEDS * PLANTED ||
		    50 * red_nights > SEEDS * (NIGHTS - SETTLED) || false_entries > 1)
			fail_msg("%s: %zu confirmed and %zu noticed of %d, %zu red nights, %zu false entries",
				 machine->name, confirmed, noticed, SEEDS * PLANTED, red_nights, false_entries);
	}
}

TEST(tests_that_stay_as_they_are_have_no_entry_when_most_move)
{
	enum { FEW = 12, MOVING = 9, AT = 14, COLUMNS = 20 };
	static const uint32_t fields[COLUMNS];
	for (uint64_t seed = 1; seed <= 300; seed++) {
		struct random random = { seed };
		struct point points[FEW][COLUMNS];
		const struct point *tests[FEW];
		for (size_t test = 0; test < FEW; test++) {
			tests[test] = points[test];
			for (size_t night = 0; night < COLUMNS; night++)
				points[test][night] =
					random_point(&random, test < MOVING && night >= AT ? 0.7 : 1, 0.006, 3);
		}
		for (size_t columns = AT + 1; columns <= COLUMNS; columns++) {
			struct test_sample sample = test_sample_of(FEW, columns);
			sample.tests = tests;
			struct entry_search search = { .rows = &(struct entry_row){ .family = 0 },
						       .row_count = 1,
						       .columns = columns,
						       .machine_fields = fields };
			entry_search_begin(&search, sample, &(struct entries){ 0 });
			for (size_t test = MOVING; test < FEW; test++)
				entry_search_add_test(&search, test, tests[test], &(struct entries){ 0 });
			vector_for_each(entry, &search.found)
				if (entry->step.confirmed && entry->test != NO_TEST)
					fail_msg("seed %" PRIu64 ", %zu runs: test %zu has an entry", seed, columns,
						 entry->test);
			assert_true(search.suite_entries > 0);
			entry_search_clear(&search);
		}
	}
}

/* Every test grows by up to `growth` at the column `at`, and the first one by 3% more `lag` runs later. */
static void generate_sizes(struct random *random, double unit, double growth, size_t at, size_t lag,
			   struct point points[TESTS][NIGHTS])
{
	for (size_t test = 0; test < TESTS; test++) {
		double size = 20000 * (1 + random_unit(random)), factor = 1 + growth * random_unit(random);
		for (size_t night = 0; night < NIGHTS; night++) {
			double bytes = size * (night >= at ? factor : 1) * (test == 0 && night >= at + lag ? 1.03 : 1);
			points[test][night] = (struct point){ .best = unit * rint(bytes), .samples = 1 };
		}
	}
}

/* Whether the last run's comparison blames the first test alone, or else whether that has a confirmed step at `at`. */
static bool finds_first_test(struct point points[TESTS][NIGHTS], struct metric_traits traits, size_t columns, size_t at)
{
	static const uint32_t fields[WINDOW];
	const struct point *tests[TESTS];
	for (size_t test = 0; test < TESTS; test++)
		tests[test] = points[test];
	struct test_sample sample = test_sample_of(TESTS, columns);
	sample.tests = tests;
	struct entry_search search = { .rows = &(struct entry_row){ .traits = traits },
				       .row_count = 1,
				       .columns = columns,
				       .machine_fields = fields };
	entry_search_begin(&search, sample, &(struct entries){ 0 });
	entry_search_add_test(&search, 0, tests[0], &(struct entries){ 0 });
	bool is_right = at == columns - 1;
	struct run_pair pair = run_pair_of(search.models, columns - 2, columns - 1);
	for (size_t test = 0; test < TESTS; test++)
		is_right &= (metric_compare(&pair, tests[test]).verdict == VERDICT_REGRESSED) == (test == 0);
	vector_for_each(entry, &search.found)
		is_right |= entry->test == 0 && entry->step.at == at && entry->step.confirmed;
	entry_search_clear(&search);
	return is_right;
}

TEST(an_exact_metric_is_watched_right_after_most_tests_changed)
{
	static const struct {
		const char *name;
		double unit, growth;
		size_t least_lag;
		struct metric_traits traits;
	} cases[] = {
		/* These could be a coarse timer's, whose level needs a second run. */
		{ "fractions of an unknown kind", 0.001, 0.05, 2 },
		{ "whole numbers that grow by much", 1, 0.3, 1 },
		{ "kilobytes that grow by much", 1.0 / 1024, 0.3, 1, { .is_size = true } },
	};
	static struct point points[TESTS][NIGHTS];
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		for (uint64_t seed = 1; seed <= 30; seed++) {
			size_t lag = cases[i].least_lag + seed % LONGEST_SPIKE, at = SETTLED + lag;
			generate_sizes(&(struct random){ seed }, cases[i].unit, cases[i].growth, SETTLED, lag, points);
			if (!finds_first_test(points, cases[i].traits, at + 1, at))
				fail_msg("%s, seed %" PRIu64 ": not seen %zu runs after", cases[i].name, seed, lag);
			if (!finds_first_test(points, cases[i].traits, at + 7, at))
				fail_msg("%s, seed %" PRIu64 ": not confirmed", cases[i].name, seed);
		}
	}
}

RUN_TESTS(cmocka_unit_test(an_exact_metric_is_watched_right_after_most_tests_changed),
	  cmocka_unit_test(steps_are_told_and_what_the_machine_does_is_not),
	  cmocka_unit_test(tests_that_stay_as_they_are_have_no_entry_when_most_move))
