#include "views/comparison_json.h"

#include <math.h>

#include "base/json_stream.h"
#include "compare/runs.h"
#include "views/hotspots_json.h"

enum { FINDINGS_SYMBOLS = 5 };

static bool has_finding(const struct run_change *run, const struct test_change *test, enum finding finding)
{
	for (size_t i = 0; i < run->runs.metric_count; i++)
		if (test->metrics[i].finding == finding)
			return true;
	return false;
}

static void write_summary(const struct run_change *run, struct buffer *out)
{
	static const char *const status_keys[TEST_STATUSES] = { NULL,	   "new_failures", "fixed",
								"failing", "added",	   "removed" };
	static const struct {
		enum finding finding;
		const char *key;
	} doubts[] = {
		{ FINDING_SAME_BINARY, "same_binary" },
		{ FINDING_TOO_FEW_SAMPLES, "too_few_samples" },
		{ FINDING_TOO_SMALL, "too_small" },
	};
	int64_t verdicts[3] = { 0 }, statuses[TEST_STATUSES] = { 0 }, doubted[COUNT_OF(doubts) + 1] = { 0 };
	for (const struct test_change *test = run->tests; test < run->tests + run->runs.test_count; test++) {
		verdicts[test->verdict]++;
		statuses[test->status]++;
		size_t doubt = 0;
		while (doubt < COUNT_OF(doubts) && !has_finding(run, test, doubts[doubt].finding))
			doubt++;
		doubted[doubt] += test->verdict == VERDICT_UNCHANGED;
	}
	stream_open(out, "summary", '{');
	stream_integer(out, "tests", (int64_t)run->runs.test_count);
	for (size_t i = 0; i < COUNT_OF(verdicts); i++)
		stream_integer(out, verdict_name(i), verdicts[i]);
	for (size_t i = TEST_NEW_FAILURE; i < TEST_STATUSES; i++)
		stream_integer(out, status_keys[i], statuses[i]);
	for (size_t i = 0; i < COUNT_OF(doubts); i++)
		stream_integer(out, doubts[i].key, doubted[i]);
	stream_close(out, '}');
}

static bool is_measured(const struct metric_change *change)
{
	return !isnan(change->before) || !isnan(change->after);
}

static void write_metric_summary(const struct run_change *run, size_t metric, struct buffer *out)
{
	int64_t verdicts[3] = { 0 }, compared = 0;
	double sum = 0;
	bool measured = false;
	for (const struct test_change *test = run->tests; test < run->tests + run->runs.test_count; test++) {
		const struct metric_change *change = &test->metrics[metric];
		measured |= is_measured(change);
		verdicts[change->verdict]++;
		if (!isnan(change->ratio) && change->finding != FINDING_FAILED) {
			sum += log(change->ratio);
			compared++;
		}
	}
	if (!measured)
		return;
	stream_open(out, NULL, '{');
	stream_text(out, "name", run->runs.metrics[metric].name);
	stream_text(out, "unit", run->runs.metrics[metric].unit);
	stream_bool(out, "bigger_is_better", run->runs.metrics[metric].traits.bigger_is_better);
	stream_integer(out, "tests", compared);
	stream_ratio(out, "geomean", compared ? exp(sum / (double)compared) : NAN);
	stream_integer(out, "regressed", verdicts[VERDICT_REGRESSED]);
	stream_integer(out, "improved", verdicts[VERDICT_IMPROVED]);
	stream_close(out, '}');
}

static void write_function(const struct function_change *function, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", function->first->symbol->binary);
	stream_text(out, "name", function->first->symbol->name);
	stream_text(out, "event", function->event);
	stream_text(out, "verdict", verdict_name(function->first->verdict));
	stream_ratio(out, "ratio", function->after / function->before);
	stream_ratio(out, "change", function->share / (double)function->tests.count);
	stream_open(out, "tests", '[');
	vector_for_each(name, &function->tests)
		stream_text(out, NULL, *name);
	stream_close(out, ']');
	stream_close(out, '}');
}

static void write_spark(const struct point *points, size_t count, struct buffer *out)
{
	double last = 0;
	for (size_t i = 0; i < count; i++)
		if (points[i].samples && points[i].best != 0)
			last = fabs(points[i].best);
	stream_open(out, "spark", '[');
	for (size_t i = 0; i < count; i++)
		stream_number(out, NULL, points[i].samples ? rint(1000 * points[i].best / last) : NAN);
	stream_close(out, ']');
}

static void write_metric(const struct run_change *run, const struct test_change *test, size_t metric, bool with_spark,
			 struct buffer *out)
{
	const struct metric_change *change = &test->metrics[metric];
	stream_open(out, NULL, '{');
	stream_text(out, "name", run->runs.metrics[metric].name);
	stream_number(out, "before", change->before);
	stream_number(out, "after", change->after);
	stream_text(out, "verdict", verdict_name(change->verdict));
	stream_text(out, "finding", finding_name(change->finding));
	stream_ratio(out, "ratio", change->ratio);
	stream_ratio(out, "noise", change->noise);
	if (with_spark)
		write_spark(test->test->points + metric * run->runs.columns, run->runs.column[AFTER] + 1, out);
	stream_close(out, '}');
}

static void write_notes(const struct test_change *test, struct buffer *out)
{
	stream_open(out, "notes", '[');
	for (size_t i = 0; test->hotspots && i < test->hotspots->notes.count; i++)
		stream_text(out, NULL, test->hotspots->notes.items[i]);
	for (enum side side = BEFORE; side < SIDES; side++) {
		const char *why = test->test->profile_errors[side];
		AUTO_FREE char *note =
			why ? xasprintf("The %s recording could not be read: %s", side_name(side), why) : NULL;
		if (note)
			stream_text(out, NULL, note);
	}
	stream_close(out, ']');
}

static void write_test(const struct run_change *run, const struct test_change *test, enum comparison_detail detail,
		       size_t spark_metric, struct buffer *out)
{
	static const char *const statuses[TEST_STATUSES] = { "passed",	"new-failure", "fixed",
							     "failing", "added",       "removed" };
	stream_open(out, NULL, '{');
	stream_text(out, "name", test->test->name);
	stream_text(out, "status", statuses[test->status]);
	stream_text(out, "verdict", verdict_name(test->verdict));
	stream_value(out, "same_binary", test->has_hashes ? json_boolean(test->same_binary) : NULL);
	stream_bool(out, "has_profile", test->test->profiles[AFTER] != NULL);
	const struct symbol_change *culprit = hotspots_culprit(test->hotspots, test->verdict);
	hotspots_write_culprit(test->hotspots, culprit, "culprit", out);

	stream_open(out, "metrics", '[');
	for (size_t i = 0; i < run->runs.metric_count; i++) {
		bool notable = i == spark_metric || test->metrics[i].verdict != VERDICT_UNCHANGED;
		if (is_measured(&test->metrics[i]))
			write_metric(run, test, i, detail == COMPARISON_LEAN && notable, out);
	}
	stream_close(out, ']');
	if (detail != COMPARISON_LEAN)
		hotspots_write(test->hotspots, detail == COMPARISON_FULL ? SIZE_MAX : FINDINGS_SYMBOLS, out);
	write_notes(test, out);
	stream_close(out, '}');
}

static bool is_notable(const struct test_change *test)
{
	return test->verdict != VERDICT_UNCHANGED || test->status != TEST_PASSED ||
	       (test->hotspots && test->hotspots->notes.count) || test->test->profile_errors[BEFORE] ||
	       test->test->profile_errors[AFTER];
}

void run_change_write(const struct run_change *change, const json_t *heading, enum comparison_detail detail,
		      size_t spark_metric, struct buffer *out)
{
	if (detail == COMPARISON_FINDINGS && change->runs.test_count == 1)
		detail = COMPARISON_FULL;
	stream_open(out, NULL, '{');
	stream_value(out, "before", json_object_get(heading, "before"));
	stream_value(out, "after", json_object_get(heading, "after"));
	stream_value(out, "machine_differences", json_object_get(heading, "machine_differences"));
	write_summary(change, out);

	stream_open(out, "metrics", '[');
	for (size_t i = 0; i < change->runs.metric_count; i++)
		write_metric_summary(change, i, out);
	stream_close(out, ']');

	stream_open(out, "functions", '[');
	vector_for_each(function, &change->functions)
		write_function(function, out);
	stream_close(out, ']');

	stream_open(out, "tests", '[');
	for (size_t i = 0; i < change->runs.test_count; i++)
		if (detail != COMPARISON_FINDINGS || is_notable(&change->tests[i]))
			write_test(change, &change->tests[i], detail, spark_metric, out);
	stream_close(out, ']');
	stream_close(out, '}');
}
