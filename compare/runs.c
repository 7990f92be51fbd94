#include "compare/runs.h"

#include <math.h>

#include "base/process/parallel.h"
#include "compare/changed_functions.h"
#include "compare/geomean.h"
#include "compare/run_metrics.h"
#include "compare/test_profiles.h"

/* The metric whose settings the profiles follow, or NULL. */
static const struct compared_metric *main_speed_metric(const struct compared_runs *runs)
{
	return runs->metric_count && runs->metrics[0].aspect == ASPECT_SPEED ? runs->metrics : NULL;
}

size_t compared_earlier_column(const struct compared_runs *runs, const struct compared_test *test, size_t row)
{
	size_t before = runs->column[BEFORE];
	if (row >= runs->metric_count)
		return before - test->profile_lag;
	if (!compared_looks_back(runs) || !point_is_usable(compared_point(runs, test, row, runs->column[AFTER])))
		return before;
	for (size_t column = before + 1; column-- > 0;)
		if (point_is_usable(compared_point(runs, test, row, column)))
			return column;
	return before;
}

size_t compared_test_column(const struct compared_runs *runs, const struct compared_test *test)
{
	if (test->failed[AFTER])
		return runs->column[BEFORE] - test->status_lag;
	for (size_t row = 0; row < runs->metric_count; row++) {
		size_t column = compared_earlier_column(runs, test, row);
		if (!runs->metrics[row].left_out && point_is_usable(compared_point(runs, test, row, column)) &&
		    point_is_usable(compared_point(runs, test, row, runs->column[AFTER])))
			return column;
	}
	return compared_earlier_column(runs, test, runs->metric_count);
}

bool compared_row_is_time(const struct compared_runs *runs, size_t row)
{
	return (row == 0 || runs->metrics[row].traits.follows_binary) && runs->metrics[row].aspect == ASPECT_SPEED;
}

bool compared_row_gates(const struct compared_runs *runs, size_t row)
{
	const struct compared_metric *metric = row < runs->metric_count ? &runs->metrics[row] : main_speed_metric(runs);
	return !metric || !metric->never_gates;
}

struct confirmation test_row_confirmation(const struct compared_runs *runs, const struct test_change *change,
					  size_t row)
{
	if (!change->test->entries.count)
		return (struct confirmation){ .ratio = NAN };
	return confirmed_change(change->test->entries, row, runs->metrics[row].traits, &change->metrics[row]);
}

bool test_row_is_judged(const struct compared_runs *runs, const struct test_change *change, size_t row)
{
	if (row >= runs->metric_count)
		return !runs->profiles_left_out &&
		       test_row_confirmation(runs, change, row).verdict != VERDICT_UNCHANGED;
	return !runs->metrics[row].left_out &&
	       !(isnan(change->metrics[row].before) && isnan(change->metrics[row].after));
}

static bool is_compared(const struct metric_change *change)
{
	return change->finding != FINDING_ONE_SIDED && change->finding != FINDING_FAILED;
}

bool metric_is_inconclusive(const struct compared_metric *metric, const struct metric_change *change)
{
	if (change->verdict != VERDICT_UNCHANGED || change->finding == FINDING_UNCONFIRMED || !is_compared(change))
		return false;
	/* A size that is the same to the byte has not changed by chance. */
	if (isnan(change->noise))
		return metric->aspect != ASPECT_SIZE || change->before != change->after;
	return change->noise > conclusive_noise(metric);
}

/* A test that fails when it is added is a new failure, unless there is no earlier run at all. */
static enum test_status status_of(const struct compared_runs *runs, const struct compared_test *test)
{
	if (test->failed[AFTER])
		return test->failed[BEFORE] || runs->column[BEFORE] == NO_COLUMN ? TEST_FAILING : TEST_NEW_FAILURE;
	if (!test->present[BEFORE] || !test->present[AFTER])
		return test->present[AFTER] ? TEST_ADDED : TEST_REMOVED;
	return test->failed[BEFORE] ? TEST_FIXED : TEST_PASSED;
}

static void merge_verdict(struct test_change *change, enum verdict verdict, double ratio, bool gates)
{
	if (verdict == VERDICT_UNCHANGED || verdict != worse_verdict(change->verdict, verdict))
		return;
	double size = ratio > 0 ? fabs(log(ratio)) : INFINITY;
	change->severity = verdict == change->verdict ? fmax(change->severity, size) : size;
	change->verdict = verdict;
	change->fails_gate |= verdict == VERDICT_REGRESSED && gates && !change->test->muted;
}

static void compare_hashes(const struct compared_runs *runs, size_t metric, struct test_change *change)
{
	struct point before =
		compared_point(runs, change->test, metric, compared_earlier_column(runs, change->test, metric));
	struct point after = compared_point(runs, change->test, metric, runs->column[AFTER]);
	if (before.binary && after.binary) {
		change->has_hashes = true;
		change->same_binary = before.binary == after.binary;
	}
}

static void judge_row(const struct compared_runs *runs, struct test_change *change, size_t row)
{
	struct metric_change *metric = &change->metrics[row];
	struct confirmation confirmed = test_row_confirmation(runs, change, row);
	if (confirmed.verdict != VERDICT_UNCHANGED) {
		metric->verdict = confirmed.verdict;
		metric->finding = FINDING_CHANGED;
	} else if (metric->verdict == VERDICT_UNCHANGED && is_compared(metric) &&
		   provisional_change(change->test->entries, row)) {
		metric->finding = FINDING_UNCONFIRMED;
		change->aspects[ASPECT_SPEED].unconfirmed |= row >= runs->metric_count && !runs->profiles_left_out;
	}
	if (!test_row_is_judged(runs, change, row) || !is_compared(metric))
		return;
	struct aspect_change *aspect = &change->aspects[runs->metrics[row].aspect];
	aspect->compared = true;
	aspect->verdict = worse_verdict(aspect->verdict, metric->verdict);
	aspect->unconfirmed |= metric->finding == FINDING_UNCONFIRMED;
	aspect->inconclusive |= metric_is_inconclusive(&runs->metrics[row], metric);
	merge_verdict(change, metric->verdict, isnan(confirmed.ratio) ? metric->adjusted : confirmed.ratio,
		      compared_row_gates(runs, row));
}

static bool is_unreadable(const struct compared_runs *runs, const struct test_change *change, enum side side)
{
	const struct compared_test *test = change->test;
	bool with_profiles = !runs->profiles_left_out;
	bool is_cut_short = with_profiles && side == AFTER && test->profiles[side] && test->profiles[side]->incomplete;
	if (side == AFTER && test->lost_measure)
		return true;
	if (test->failed[side] || !test->present[AFTER] || test->failed[AFTER] ||
	    (with_profiles && test->profiles[side] && !is_cut_short))
		return false;
	for (size_t row = 0; row < runs->metric_count; row++) {
		size_t column = side == BEFORE ? compared_earlier_column(runs, test, row) : runs->column[AFTER];
		if (!runs->metrics[row].left_out && compared_point(runs, test, row, column).samples)
			return false;
	}
	return is_cut_short || test->not_finite[side] || (with_profiles && test->profile_errors[side]);
}

static void judge_metrics(void *context, size_t index)
{
	struct run_change *run = context;
	const struct compared_runs *runs = &run->runs;
	const struct compared_test *test = &runs->tests[index];
	struct test_change *change = &run->tests[index];
	change->test = test;
	change->status = status_of(runs, test);
	for (size_t row = 0; row < compared_rows(runs); row++)
		judge_row(runs, change, row);
	for (size_t metric = 0; metric < runs->metric_count; metric++)
		compare_hashes(runs, metric, change);
	for (enum side side = BEFORE; side < SIDES; side++)
		change->unreadable[side] = is_unreadable(runs, change, side);
	if (change->status == TEST_NEW_FAILURE || change->status == TEST_FIXED)
		merge_verdict(change, change->status == TEST_FIXED ? VERDICT_IMPROVED : VERDICT_REGRESSED, INFINITY,
			      true);
}

/* The main event follows the confirmed entries of its total, and the threshold of the metric that it stands for. */
static void settle_event(const struct compared_runs *runs, const struct test_change *change, struct event_change *event)
{
	const struct compared_metric *main_metric = main_speed_metric(runs);
	if (event->kind < TIMED_KINDS && test_row_is_judged(runs, change, runs->metric_count + event->kind)) {
		event->verdict = change->metrics[runs->metric_count + event->kind].verdict;
		event->finding = FINDING_CHANGED;
	} else if ((event->verdict != VERDICT_UNCHANGED || event->finding == FINDING_UNRESOLVED) && main_metric &&
		   fabs(log(event->total[AFTER] / event->total[BEFORE])) < log1p(main_metric->traits.threshold)) {
		event->verdict = VERDICT_UNCHANGED;
		event->finding = FINDING_TOO_SMALL;
	}
}

/* A shift of all functions together cannot be told from the machine's, unless the total is known to be steady. */
static bool event_is_inconclusive(const struct compared_runs *runs, const struct test_change *change,
				  const struct event_change *event)
{
	if (event->finding == FINDING_COMMON_SHIFT && event->kind < TIMED_KINDS)
		return fabs(log(event->shift)) > log1p(CONCLUSIVE_NOISE) &&
		       !(change->metrics[runs->metric_count + event->kind].noise <= CONCLUSIVE_NOISE);
	return event->finding == FINDING_TOO_FEW_SAMPLES || event->finding == FINDING_UNRESOLVED ||
	       event->finding == FINDING_INCOMPLETE;
}

static void judge_profiles(const struct compared_runs *runs, struct test_change *change)
{
	struct aspect_change *speed = &change->aspects[ASPECT_SPEED];
	if (runs->profiles_left_out && speed->verdict == VERDICT_UNCHANGED)
		hotspots_free(TAKE(change->hotspots));
	if (runs->profiles_left_out || !change->hotspots || !change->hotspots->main_event)
		return;
	struct event_change *event =
		change->hotspots->events + (change->hotspots->main_event - change->hotspots->events);
	settle_event(runs, change, event);
	speed->inconclusive |= !speed->compared && event_is_inconclusive(runs, change, event);
	speed->compared = true;
	speed->verdict = worse_verdict(speed->verdict, event->verdict);
	const struct symbol_change *culprit = hotspots_culprit(change->hotspots, event->verdict);
	double ratio = event->total[AFTER] / event->total[BEFORE];
	merge_verdict(change, event->verdict, culprit ? 1 + fabs(culprit->excess) / event->total[BEFORE] : ratio,
		      compared_row_gates(runs, runs->metric_count));
}

/* Regressed, improved, unconfirmed, unchanged but with another status than passed, and the rest. */
static int rank_of(const struct test_change *change)
{
	if (change->verdict != VERDICT_UNCHANGED)
		return change->verdict == VERDICT_REGRESSED ? 0 : 1;
	if (test_is_unconfirmed(change))
		return 2;
	return change->status == TEST_PASSED ? 4 : 3;
}

static int compare_tests(const void *a, const void *b)
{
	const struct test_change *x = a, *y = b;
	if (rank_of(x) != rank_of(y))
		return COMPARE(rank_of(x), rank_of(y));
	return x->severity != y->severity ? COMPARE(y->severity, x->severity) : strcmp(x->test->name, y->test->name);
}

static void compare_geomean(void *context, size_t row)
{
	struct run_change *run = context;
	run->geomeans[row] = geomean_compare(&run->runs, row);
}

struct run_change *runs_compare(const struct compared_runs *all)
{
	struct run_change *run = NEW(struct run_change);
	run->runs = *all;
	run->moved_together = xcalloc(compared_rows(all), sizeof *run->moved_together);
	run->metric_changes = run_metrics_compare(all, run->moved_together);
	struct compared_runs *runs = &run->runs;
	if (all->only_test) {
		runs->tests = all->only_test;
		runs->test_count = 1;
	}
	run->tests = xcalloc(runs->test_count + 1, sizeof *run->tests);
	for (size_t i = 0; i < runs->test_count; i++)
		run->tests[i].metrics =
			run->metric_changes + (size_t)(&runs->tests[i] - all->tests) * compared_rows(runs);
	parallel_for(runs->test_count, judge_metrics, run);
	run->geomeans = xcalloc(compared_rows(runs), sizeof *run->geomeans);
	parallel_for(compared_rows(runs), compare_geomean, run);
	test_profiles_compare(runs, run->tests);
	for (size_t i = 0; i < runs->test_count; i++) {
		judge_profiles(runs, &run->tests[i]);
		for (struct aspect_change *aspect = run->tests[i].aspects; aspect < run->tests[i].aspects + ASPECTS;
		     aspect++)
			aspect->inconclusive &= aspect->verdict == VERDICT_UNCHANGED && !aspect->unconfirmed;
	}
	qsort(run->tests, runs->test_count, sizeof *run->tests, compare_tests);
	changed_functions_list(run);
	return run;
}

enum verdict patch_suite_verdict(const struct run_change *run, size_t row)
{
	const struct compared_runs *runs = &run->runs;
	if (!runs->is_patch || runs->only_test || !run->moved_together[row] || !run->geomeans[row].from_history)
		return VERDICT_UNCHANGED;
	struct metric_traits traits = runs->metrics[row].traits;
	double change = log(run->geomeans[row].ratio);
	if (!(fabs(change) > log1p(fmax(run->geomeans[row].margin, traits_threshold(traits)))))
		return VERDICT_UNCHANGED;
	return verdict_of(traits.bigger_is_better ? -change : change);
}

void run_change_free(struct run_change *change)
{
	if (!change)
		return;
	for (size_t i = 0; i < change->runs.test_count; i++)
		hotspots_free(change->tests[i].hotspots);
	vector_for_each(function, &change->functions)
		vector_clear(&function->tests);
	vector_clear(&change->functions);
	free(change->tests);
	free(change->geomeans);
	free(change->moved_together);
	free(change->metric_changes);
	free(change);
}
