#include "web-hooks/lnt_results.h"

#include "base/json_stream.h"
#include "base/text.h"
#include "db/comparison.h"
#include "db/runs.h"
#include "web-hooks/lnt.h"

enum { STATUS_FAIL = 1 };

/* The run before, and what changed since. All NULL without one. */
struct past {
	struct run *run;
	json_t *findings; /* The comparison's tests, by name. */
};

static void past_clear(struct past *past)
{
	run_free(past->run);
	json_decref(past->findings);
}

static struct error *past_load(struct db *db, int64_t after, struct past *past)
{
	struct comparison_query query = { .after = after, .detail = COMPARISON_FINDINGS };
	TRY(comparison_previous_run(db, after, &query.before));
	if (!query.before)
		return NULL;
	TRY(run_load(db, query.before, &past->run));
	AUTO_JSON comparison = NULL;
	TRY(comparison_load(db, &query, &comparison));
	const json_t *tests = json_object_get(comparison, "tests");
	past->findings = json_object();
	for (size_t i = 0; i < json_array_size(tests); i++)
		json_object_set(past->findings, json_get_text(json_array_get(tests, i), "name"),
				json_array_get(tests, i));
	return NULL;
}

/* A metric and its status, as one run numbers them. SIZE_MAX for one that the run lacks. */
struct columns {
	size_t value, status;
};

static struct columns columns_in(const struct run *run, const struct suite *suite, const struct suite_metric *metric)
{
	struct columns columns = { SIZE_MAX, SIZE_MAX };
	const struct suite_metric *status = lnt_status_of(suite, metric);
	if (run)
		names_find(&run->metric_names, metric->name, &columns.value);
	if (run && status)
		names_find(&run->metric_names, status->name, &columns.status);
	return columns;
}

struct outcome {
	bool measured, failed;
};

static struct outcome outcome_of(const struct run *run, const char *test, struct columns columns)
{
	struct outcome outcome = { 0 };
	size_t index;
	if (!run || !names_find(&run->test_names, test, &index))
		return outcome;
	vector_for_each(measurement, &run->tests.items[index].measurements) {
		outcome.measured |= measurement->metric == columns.value;
		outcome.failed |= measurement->metric == columns.status && measurement->number == STATUS_FAIL;
	}
	return outcome;
}

static const char *test_status(struct outcome before, struct outcome after)
{
	if (after.failed)
		return before.failed ? "UNCHANGED_FAIL" : "REGRESSED";
	return before.failed ? "IMPROVED" : "UNCHANGED_PASS";
}

static const char *verdict_on(const json_t *finding, const char *metric)
{
	const json_t *metrics = json_object_get(finding, "metrics");
	for (size_t i = 0; i < json_array_size(metrics); i++)
		if (text_equal(json_get_text(json_array_get(metrics, i), "name"), metric))
			return json_get_text(json_array_get(metrics, i), "verdict");
	return NULL;
}

static const char *performance_status(struct outcome before, struct outcome after, const char *verdict)
{
	if (!before.measured || !after.measured)
		return NULL;
	if (after.failed)
		return "UNCHANGED_FAIL";
	if (!before.failed && text_equal(verdict, "regressed"))
		return "REGRESSED";
	return !before.failed && text_equal(verdict, "improved") ? "IMPROVED" : "UNCHANGED_PASS";
}

static void write_metric(const struct suite *suite, const struct suite_metric *metric, const struct run *run,
			 const struct past *past, struct buffer *out)
{
	struct columns now = columns_in(run, suite, metric), then = columns_in(past->run, suite, metric);
	AUTO_BUFFER name = { 0 };
	vector_for_each(test, &run->tests) {
		struct outcome before = outcome_of(past->run, test->name, then),
			       after = outcome_of(run, test->name, now);
		const char *verdict = verdict_on(json_object_get(past->findings, test->name), metric->name);
		name.size = 0;
		buffer_add_text(&name, test->name);
		buffer_add_byte(&name, '.');
		buffer_add_text(&name, metric->name);
		stream_open(out, NULL, '[');
		stream_text(out, NULL, buffer_text(&name));
		stream_text(out, NULL, test_status(before, after));
		stream_text(out, NULL, performance_status(before, after, verdict));
		stream_close(out, ']');
	}
}

struct error *lnt_write_results(struct db *db, const struct run *run, struct buffer *out)
{
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, run->suite, &suite));
	__attribute__((cleanup(past_clear))) struct past past = { 0 };
	struct error *not_compared = past_load(db, run->id, &past);

	stream_open(out, "test_results", '[');
	stream_open(out, NULL, '{');
	stream_open(out, "pset", '[');
	stream_close(out, ']');
	stream_open(out, "results", '[');
	vector_for_each(metric, &suite->metrics)
		if (metric->type == METRIC_REAL)
			write_metric(suite, metric, run, &past, out);
	stream_close(out, ']');
	stream_close(out, '}');
	stream_close(out, ']');
	return not_compared;
}
