#include <math.h>

#include "compare/bisection.h"
#include "compare/paired.h"
#include "tests/support/histories.h"

#define LEAST 0.01

/* A machine whose speed wanders, and on which other processes come and go and take up to half of it. */
struct machine {
	struct random random;
	double speed;
	bool is_busy;
};

static double run_on(struct machine *machine, double seconds)
{
	machine->speed = 0.98 * machine->speed + 0.01 * random_normal(&machine->random);
	machine->is_busy ^= random_below(&machine->random, 15) == 0;
	return seconds * exp(machine->speed + 0.003 * random_normal(&machine->random)) *
	       (machine->is_busy && random_below(&machine->random, 2) ? 1 + random_unit(&machine->random) : 1);
}

static struct value_pair run_pair(struct machine *machine, double ratio)
{
	struct value_pair pair;
	bool before_is_first = random_below(&machine->random, 2);
	pair.before = before_is_first ? run_on(machine, 1) : 0;
	pair.after = run_on(machine, ratio);
	pair.before = before_is_first ? pair.before : run_on(machine, 1);
	return pair;
}

/* The limits are the order statistics at which 2^n / ((n + 1) C(n, k)) is at least 20, worked out with fractions. */
TEST(the_interval_is_of_known_ranks)
{
	static const struct {
		size_t count, rank;
	} cases[] = { { 7, 0 }, { 8, 1 }, { 11, 1 }, { 12, 2 }, { 30, 7 }, { 150, 56 } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_VECTOR struct value_pairs pairs = { 0 };
		for (size_t rank = cases[i].count; rank > 0; rank--)
			vector_push(&pairs, { .before = 3, .after = 3 * (double)(rank + 1) });
		struct paired_change change = paired_judge(pairs, LEAST);
		double low = isnan(change.low) ? 0 : rint(change.low) - 1;
		if (low != (double)cases[i].rank ||
		    (low && rint(change.high) - 1 != (double)(cases[i].count + 1) - low))
			fail_msg("%zu pairs: %g to %g", cases[i].count, change.low, change.high);
		assert_int_equal(change.verdict, cases[i].count >= LEAST_PAIRS ? VERDICT_REGRESSED : VERDICT_UNCHANGED);
		assert_true(fabs(change.after / change.before / change.ratio - 1) < 1e-12);
	}
}

TEST(exact_values_are_judged_by_the_least_change)
{
	static const struct {
		double after;
		enum verdict verdict;
		enum finding finding;
	} cases[] = {
		{ 100, VERDICT_UNCHANGED, FINDING_WITHIN_NOISE },
		{ 100.5, VERDICT_UNCHANGED, FINDING_TOO_SMALL },
		{ 102, VERDICT_REGRESSED, FINDING_CHANGED },
		{ 98, VERDICT_IMPROVED, FINDING_CHANGED },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_VECTOR struct value_pairs pairs = { 0 };
		while (pairs.count < LEAST_PAIRS)
			vector_push(&pairs, { .before = 100, .after = cases[i].after });
		struct paired_change change = paired_judge(pairs, LEAST);
		if (change.verdict != cases[i].verdict || change.finding != cases[i].finding || !change.is_sure)
			fail_msg("%g: %s", cases[i].after, finding_name(change.finding));
	}
}

TEST(a_few_very_slow_runs_are_no_all_clear)
{
	AUTO_VECTOR struct value_pairs pairs = { 0 };
	while (pairs.count < 60)
		vector_push(&pairs, { .before = 1, .after = pairs.count % 4 ? 1 : 5 });
	struct paired_change change = paired_judge(pairs, LEAST);
	assert_true(change.verdict == VERDICT_UNCHANGED && !change.is_sure && change.mean_change == 1);
}

/* Even one who stops at the first interval that misses the truth gets no more than 5% of them. */
TEST(looking_after_every_pair_keeps_the_error_rate)
{
	enum { TRIALS = 1000, PAIRS = 150 };
	struct machine machine = { .random = { 17 } };
	size_t missed = 0;
	for (size_t trial = 0; trial < TRIALS; trial++) {
		AUTO_VECTOR struct value_pairs pairs = { 0 };
		double truth = trial % 2 ? 1 : 1.02;
		bool has_missed = false;
		while (pairs.count < PAIRS && !has_missed) {
			vector_push(&pairs, run_pair(&machine, truth));
			struct paired_change change = paired_judge(pairs, LEAST);
			has_missed = change.low > truth || change.high < truth;
		}
		missed += has_missed;
	}
	assert_in_range(missed, 1, TRIALS / 20);
}

TEST(two_percent_are_found_on_a_disturbed_machine)
{
	enum { TRIALS = 200, PAIRS = 150 };
	struct machine machine = { .random = { 18 } };
	size_t found = 0;
	for (size_t trial = 0; trial < TRIALS; trial++) {
		AUTO_VECTOR struct value_pairs pairs = { 0 };
		struct paired_change change = { 0 };
		while (pairs.count < PAIRS && !change.is_sure) {
			vector_push(&pairs, run_pair(&machine, 1.02));
			change = paired_judge(pairs, LEAST);
		}
		found += change.verdict == VERDICT_REGRESSED;
	}
	assert_in_range(found, TRIALS - TRIALS / 20, TRIALS);
}

enum { COMMITS = 65 };

/* Goes on until no commit is left to measure. A vote is wrong with that chance. */
static struct bisection_step search(struct random *random, struct commit_votes *commits, const bool *is_broken,
				    size_t guilty, double confusion, int lead)
{
	struct bisection_step step;
	while ((step = bisection_next(commits, COMMITS, lead)).next) {
		struct commit_votes *votes = &commits[step.next];
		assert_true(step.next < COMMITS - 1 && !votes->is_skipped);
		votes->is_measured = true;
		votes->is_skipped = is_broken[step.next];
		while (!votes->is_skipped && abs(votes->lead) < lead)
			votes->lead += (step.next >= guilty) != (random_unit(random) < confusion) ? 1 : -1;
	}
	return step;
}

TEST(a_search_ends_beside_the_step_with_only_broken_commits_between)
{
	struct random random = { 19 };
	for (size_t trial = 0; trial < 500; trial++) {
		struct commit_votes commits[COMMITS] = { 0 };
		bool is_broken[COMMITS];
		size_t guilty = 1 + random_below(&random, COMMITS - 1), measured = 0;
		for (size_t i = 0; i < COMMITS; i++)
			is_broken[i] = random_below(&random, 4) < trial % 4;
		struct bisection_step step = search(&random, commits, is_broken, guilty, 0, 1);
		assert_in_range(guilty, step.good + 1, step.bad);
		for (size_t i = 1; i + 1 < COMMITS; i++) {
			measured += commits[i].is_measured;
			assert_true(is_broken[i] || i <= step.good || i >= step.bad);
		}
		assert_true(trial % 4 || measured == 6);
	}
}

TEST(a_misjudged_commit_is_put_right_by_more_votes)
{
	enum { TRIALS = 1000 };
	static const bool none[COMMITS];
	struct random random = { 20 };
	size_t wrong_at_first = 0, wrong = 0;
	for (size_t trial = 0; trial < TRIALS; trial++) {
		struct commit_votes commits[COMMITS] = { 0 };
		size_t guilty = 1 + random_below(&random, COMMITS - 1);
		int lead = bisection_sufficient_lead(0.3);
		bool is_wrong = search(&random, commits, none, guilty, 0.3, lead).bad != guilty;
		wrong_at_first += is_wrong;
		wrong += is_wrong && search(&random, commits, none, guilty, 0.3, 2 * lead).bad != guilty;
	}
	assert_in_range(wrong_at_first, 1, TRIALS / 30);
	assert_in_range(wrong, 0, 1);
}

RUN_TESTS(cmocka_unit_test(the_interval_is_of_known_ranks),
	  cmocka_unit_test(exact_values_are_judged_by_the_least_change),
	  cmocka_unit_test(a_few_very_slow_runs_are_no_all_clear),
	  cmocka_unit_test(looking_after_every_pair_keeps_the_error_rate),
	  cmocka_unit_test(two_percent_are_found_on_a_disturbed_machine),
	  cmocka_unit_test(a_search_ends_beside_the_step_with_only_broken_commits_between),
	  cmocka_unit_test(a_misjudged_commit_is_put_right_by_more_votes))
