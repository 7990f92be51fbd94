#include "views/comparison/summary.h"

#include "base/text.h"
#include "compare/geomean.h"
#include "compare/stats.h"

static const struct test_change *end_of_tests(const struct run_change *run)
{
	return run->tests + run->runs.test_count;
}

static bool is_unreadable(const struct test_change *test)
{
	return test->unreadable[BEFORE] || test->unreadable[AFTER];
}

static bool has_finding(const struct run_change *run, const struct test_change *test, enum finding finding)
{
	for (size_t row = 0; row < run->runs.metric_count; row++)
		if (test->metrics[row].finding == finding && test_row_is_judged(&run->runs, test, row))
			return true;
	return false;
}

static void count_ignored_change(const struct run_change *run, const struct test_change *test,
				 struct comparison_summary *summary)
{
	if (has_finding(run, test, FINDING_SAME_BINARY))
		summary->same_binary++;
	else if (has_finding(run, test, FINDING_COMMON_SHIFT))
		summary->common_shift++;
	else if (has_finding(run, test, FINDING_TOO_FEW_SAMPLES))
		summary->too_few_samples++;
	else if (has_finding(run, test, FINDING_TOO_SMALL))
		summary->too_small++;
}

static void count_aspect(const struct aspect_change *change, struct aspect_summary *summary)
{
	summary->tests += change->compared;
	summary->regressed += change->verdict == VERDICT_REGRESSED;
	summary->improved += change->verdict == VERDICT_IMPROVED;
	summary->unconfirmed += change->unconfirmed;
	summary->inconclusive += change->inconclusive;
	summary->verdict = worse_verdict(summary->verdict, change->verdict);
}

static void count_tests(const struct run_change *run, struct comparison_summary *summary)
{
	summary->tests = run->runs.test_count;
	for (const struct test_change *test = run->tests; test < end_of_tests(run); test++) {
		summary->verdicts[test->verdict]++;
		summary->statuses[test->status]++;
		summary->unconfirmed += test_is_unconfirmed(test);
		summary->inconclusive += test_is_inconclusive(test);
		summary->unresolved += test_is_unresolved(test);
		summary->unreadable += is_unreadable(test);
		summary->not_gating += test->verdict == VERDICT_REGRESSED && !test->fails_gate;
		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
			count_aspect(&test->aspects[aspect], &summary->aspects[aspect]);
		if (test->verdict == VERDICT_UNCHANGED)
			count_ignored_change(run, test, summary);
	}
}

struct confirmed_summary confirmed_summary_build(struct arena *arena, struct confirmed_entries entries, size_t row,
						 struct confirmation confirmed)
{
	struct confirmed_summary summary = { .ratio = reported_ratio(confirmed.ratio) };
	if (confirmed.verdict == VERDICT_UNCHANGED)
		return summary;
	arena_list_init(&summary.entries, arena, entries.count);
	vector_for_each(entry, &entries)
		if (entry->row == row && !entry->is_provisional)
			*arena_list_add(&summary.entries) =
				(struct listed_entry){ .id = entry->id,
						       .kind = entry->kind,
						       .ratio = reported_ratio(confirmed_entry_ratio(entry)) };
	return summary;
}

/* Whether the row is judged in any test, or belongs to the profiles and has an entry of the whole suite. */
static bool is_summarised(const struct run_change *run, size_t row)
{
	for (const struct test_change *test = run->tests; test < end_of_tests(run); test++)
		if (test_row_is_judged(&run->runs, test, row))
			return true;
	vector_for_each(entry, &run->runs.suite_entries)
		if (entry->row == row && !entry->is_provisional && row >= run->runs.metric_count &&
		    !run->runs.profiles_left_out)
			return true;
	return false;
}

static void count_verdicts(const struct run_change *run, size_t row, struct metric_summary *summary)
{
	AUTO_VECTOR VECTOR(double) noises = { 0 };
	for (const struct test_change *test = run->tests; test < end_of_tests(run); test++) {
		const struct metric_change *change = &test->metrics[row];
		if (!test_row_is_judged(&run->runs, test, row))
			continue;
		summary->regressed += change->verdict == VERDICT_REGRESSED;
		summary->improved += change->verdict == VERDICT_IMPROVED;
		if (!metric_is_inconclusive(&run->runs.metrics[row], change))
			continue;
		summary->inconclusive++;
		if (!isnan(change->noise))
			vector_push(&noises, change->noise);
	}
	summary->inconclusive_noise = noises.count ? reported_ratio(median(noises.items, noises.count)) : NAN;
}

static struct metric_summary summarise_metric(struct arena *arena, const struct run_change *run, size_t row)
{
	const struct compared_metric *metric = &run->runs.metrics[row];
	struct geomean mean = run->geomeans[row];
	const struct metric_change seen = { .adjusted = mean.ratio,
					    .noise = mean.margin,
					    .finding = mean.tests ? FINDING_WITHIN_NOISE : FINDING_ONE_SIDED };
	struct metric_traits traits = metric->traits;
	traits.threshold *= SUITE_THRESHOLD_SHARE;
	struct confirmation confirmed = confirmed_change(run->runs.suite_entries, row, traits, &seen);
	struct metric_summary summary = {
		.name = arena_text(arena, metric->name),
		.unit = arena_text(arena, metric->unit),
		.aspect = metric->aspect,
		.bigger_is_better = metric->traits.bigger_is_better,
		.gates = compared_row_gates(&run->runs, row),
		.profiled = compared_row_is_time(&run->runs, row),
		.tests = mean.tests,
		.geomean = reported_ratio(mean.ratio),
		.low = reported_ratio(mean.ratio / (1 + mean.margin)),
		.high = reported_ratio(mean.ratio * (1 + mean.margin)),
		.interval_from_history = mean.from_history,
		.verdict = confirmed.verdict ?: patch_suite_verdict(run, row),
		.confirmed = confirmed_summary_build(arena, run->runs.suite_entries, row, confirmed),
	};
	const struct paired_change *paired = run->runs.test_count == 1 ? run->runs.tests->paired : NULL;
	if (paired) {
		summary.low = reported_ratio(paired->low);
		summary.high = reported_ratio(paired->high);
	}
	count_verdicts(run, row, &summary);
	return summary;
}

/* "3 tests regressed, such as a/b" */
static const char *about_tests(struct arena *arena, size_t count, const char *what, const char *first)
{
	return count == 1 ? arena_printf(arena, "the test %s %s", first, what)
			  : arena_printf(arena, "%zu tests %s, such as %s", count, what, first);
}

static const char *reason_to_fail(struct comparison *comparison, const struct run_change *run)
{
	size_t count = comparison->summary.verdicts[VERDICT_REGRESSED] - comparison->summary.not_gating;
	size_t failed = 0;
	const char *first = NULL;
	for (const struct test_change *test = run->tests; test < end_of_tests(run); test++) {
		if (!test->fails_gate)
			continue;
		first = first ?: test->test->name;
		failed += test->test->failed[AFTER];
	}
	const char *what = failed == count ? "failed" : failed ? "regressed or failed" : "regressed";
	if (first)
		return about_tests(&comparison->arena, count, what, first);
	vector_for_each(metric, &comparison->metrics)
		if (metric->verdict == VERDICT_REGRESSED && metric->gates)
			return arena_printf(&comparison->arena, "all tests together regressed in %s", metric->name);
	return NULL;
}

/* Tests that only pass or fail, and are measured in no way, are judged by that alone. */
static bool only_statuses_count(const struct run_change *run)
{
	bool any_in_both = false;
	for (const struct test_change *test = run->tests; test < end_of_tests(run); test++) {
		if (test->test->profiles[BEFORE] || test->test->profiles[AFTER])
			return false;
		for (size_t row = 0; row < run->runs.metric_count; row++)
			if (!isnan(test->metrics[row].before) || !isnan(test->metrics[row].after))
				return false;
		any_in_both |= test->test->present[BEFORE] && test->test->present[AFTER] && !test->test->failed[AFTER];
	}
	return any_in_both;
}

static const char *reason_not_to_judge(struct comparison *comparison, const struct run_change *run)
{
	const struct comparison_summary *summary = &comparison->summary;
	if (summary->tests == summary->statuses[TEST_REMOVED])
		return run->runs.only_test ? "the run lacks the test" : "the run has no tests";
	if (!comparison_side_exists(&comparison->before))
		return "there is no earlier run to compare with";
	if (run->runs.tests->paired && run->runs.tests->paired->pairs < LEAST_PAIRS)
		return "there was time for too few runs";
	size_t count = 0;
	const char *first = NULL;
	for (const struct test_change *test = run->tests; test < end_of_tests(run); test++)
		if (is_unreadable(test) && !test->test->muted && count++ == 0)
			first = test->test->name;
	if (count)
		return about_tests(&comparison->arena, count, "had no measure that is readable and finite", first);
	if (summary->aspects[ASPECT_SPEED].tests || summary->aspects[ASPECT_SIZE].tests || only_statuses_count(run))
		return NULL;
	return "no test passed in both runs with a measure to compare";
}

/* Also where a test on which the result rests is compared with an order before the base. */
static bool has_other_differences(const struct run_change *run, bool has_failed)
{
	const struct compared_runs *runs = &run->runs;
	for (const struct test_change *test = run->tests; runs->is_patch && test < end_of_tests(run); test++)
		if ((test->fails_gate || !has_failed) && compared_test_column(runs, test->test) != runs->column[BEFORE])
			return true;
	return runs->has_other_differences;
}

static struct gate judge_gate(struct comparison *comparison, const struct run_change *run)
{
	struct gate gate = { .result = GATE_FAILED, .reason = reason_to_fail(comparison, run) };
	gate.other_differences = has_other_differences(run, gate.reason);
	if (!gate.reason) {
		gate.reason = reason_not_to_judge(comparison, run);
		gate.result = gate.reason ? GATE_NOT_JUDGED : GATE_PASSED;
	} else if (gate.other_differences) {
		gate.reason = arena_printf(&comparison->arena, "%s, by the patch or by other differences from its base",
					   gate.reason);
	}
	return gate;
}

void comparison_summarise(struct comparison *comparison, const struct run_change *run)
{
	count_tests(run, &comparison->summary);
	arena_list_init(&comparison->metrics, &comparison->arena, compared_rows(&run->runs));
	for (size_t row = 0; row < compared_rows(&run->runs); row++)
		if (is_summarised(run, row))
			*arena_list_add(&comparison->metrics) = summarise_metric(&comparison->arena, run, row);
	vector_for_each(metric, &comparison->metrics) {
		struct aspect_summary *aspect = &comparison->summary.aspects[metric->aspect];
		aspect->verdict = worse_verdict(aspect->verdict, metric->verdict);
	}
	comparison->gate = judge_gate(comparison, run);
}
