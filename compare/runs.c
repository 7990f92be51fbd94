#include "compare/runs.h"

#include <math.h>

#include "base/names.h"
#include "base/process/parallel.h"
#include "compare/run_metrics.h"
#include "compare/test_profiles.h"

static enum test_status status_of(const struct compared_test *test)
{
	if (!test->present[BEFORE] || !test->present[AFTER])
		return test->present[AFTER] ? TEST_ADDED : TEST_REMOVED;
	if (test->failed[AFTER])
		return test->failed[BEFORE] ? TEST_FAILING : TEST_NEW_FAILURE;
	return test->failed[BEFORE] ? TEST_FIXED : TEST_PASSED;
}

/* A test with both a regression and an improvement is regressed. */
static void merge_verdict(struct test_change *change, enum verdict verdict, double ratio)
{
	if (verdict == VERDICT_UNCHANGED || (verdict == VERDICT_IMPROVED && change->verdict == VERDICT_REGRESSED))
		return;
	double size = ratio > 0 ? fabs(log(ratio)) : INFINITY;
	change->severity = verdict == change->verdict ? fmax(change->severity, size) : size;
	change->verdict = verdict;
}

static void compare_hashes(const struct compared_runs *runs, size_t metric, struct test_change *change)
{
	struct point before = compared_point(runs, change->test, metric, runs->column[BEFORE]);
	struct point after = compared_point(runs, change->test, metric, runs->column[AFTER]);
	if (before.binary && after.binary) {
		change->has_hashes = true;
		change->same_binary = before.binary == after.binary;
	}
}

static void merge_profiles_verdict(struct test_change *change)
{
	const struct event_change *event = change->hotspots ? change->hotspots->main_event : NULL;
	if (!event)
		return;
	const struct symbol_change *culprit = hotspots_culprit(change->hotspots, event->verdict);
	double ratio = event->total[AFTER] / event->total[BEFORE];
	merge_verdict(change, event->verdict, culprit ? 1 + fabs(culprit->excess) / event->total[BEFORE] : ratio);
}

static void compare_test(void *context, size_t index)
{
	struct run_change *run = context;
	const struct compared_runs *runs = &run->runs;
	const struct compared_test *test = &runs->tests[index];
	struct test_change *change = &run->tests[index];
	*change = (struct test_change){ .test = test,
					.status = status_of(test),
					.metrics = run->metric_changes + index * compared_rows(runs) };
	for (size_t metric = 0; metric < runs->metric_count; metric++) {
		merge_verdict(change, change->metrics[metric].verdict, change->metrics[metric].ratio);
		compare_hashes(runs, metric, change);
	}
	if (change->status == TEST_NEW_FAILURE || change->status == TEST_FIXED)
		merge_verdict(change, change->status == TEST_FIXED ? VERDICT_IMPROVED : VERDICT_REGRESSED, INFINITY);
}

/* Regressed, improved, unchanged but with another status than passed, and the rest. */
static int rank_of(const struct test_change *change)
{
	if (change->verdict != VERDICT_UNCHANGED)
		return change->verdict == VERDICT_REGRESSED ? 0 : 1;
	return change->status == TEST_PASSED ? 3 : 2;
}

static int compare_tests(const void *a, const void *b)
{
	const struct test_change *x = a, *y = b;
	if (rank_of(x) != rank_of(y))
		return COMPARE(rank_of(x), rank_of(y));
	return x->severity != y->severity ? COMPARE(y->severity, x->severity) : strcmp(x->test->name, y->test->name);
}

static int compare_functions(const void *a, const void *b)
{
	const struct function_change *x = a, *y = b;
	if (x->first->verdict != y->first->verdict)
		return COMPARE(x->first->verdict, y->first->verdict);
	return COMPARE(fabs(y->share), fabs(x->share)) ?: strcmp(x->first->symbol->name, y->first->symbol->name);
}

/* Adds the test's changed symbols to the run's functions. `keys` numbers those by verdict, binary and name. */
static void add_changed_functions(struct run_change *run, const struct test_change *test, struct names *keys)
{
	const struct event_change *event = test->hotspots ? test->hotspots->main_event : NULL;
	AUTO_BUFFER key = { 0 };
	for (size_t i = 0; event && i < event->symbol_count && event->symbols[i].verdict != VERDICT_UNCHANGED; i++) {
		const struct symbol_change *change = &event->symbols[i];
		key.size = 0;
		buffer_add_text(&key, verdict_name(change->verdict));
		if (change->symbol->needs_path)
			buffer_add_text(&key, change->symbol->binary);
		else
			binary_identity(change->symbol->binary, &key);
		buffer_add_byte(&key, '/');
		symbol_identity(change->symbol->name, &key);
		size_t number = names_add(keys, buffer_text(&key));
		if (number == run->functions.count)
			vector_push(&run->functions, { .first = change, .event = event->name });
		struct function_change *function = &run->functions.items[number];
		double before = isnan(change->ratio) ? NAN : change->cost[BEFORE];
		function->share += change->excess / event->total[BEFORE];
		function->before += before / event->total[BEFORE];
		function->after += (before + change->excess) / event->total[BEFORE];
		vector_push(&function->tests, test->test->name);
	}
}

struct run_change *runs_compare(const struct compared_runs *runs)
{
	struct run_change *run = NEW(struct run_change);
	run->runs = *runs;
	run->tests = xcalloc(runs->test_count + 1, sizeof *run->tests);
	run->metric_changes = run_metrics_compare(runs);
	parallel_for(runs->test_count, compare_test, run);
	test_profiles_compare(runs, run->tests);
	for (size_t i = 0; i < runs->test_count; i++)
		merge_profiles_verdict(&run->tests[i]);
	qsort(run->tests, runs->test_count, sizeof *run->tests, compare_tests);

	AUTO_NAMES keys = { 0 };
	for (size_t i = 0; i < runs->test_count; i++)
		add_changed_functions(run, &run->tests[i], &keys);
	vector_sort(&run->functions, compare_functions);
	return run;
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
	free(change->metric_changes);
	free(change);
}
