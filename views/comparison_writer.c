#include "base/json_stream.h"
#include "views/comparison_json.h"
#include "views/event_comparison_json.h"

const char *comparison_status_key(enum test_status status)
{
	return status == TEST_PASSED ? NULL : status == TEST_NEW_FAILURE ? "new_failures" : test_status_name(status);
}

static void write_count(struct buffer *out, const char *key, size_t count)
{
	stream_integer(out, key, (int64_t)count);
}

static void write_texts(struct buffer *out, const char *key, const char *const *texts, size_t count)
{
	stream_open(out, key, '[');
	for (size_t i = 0; i < count; i++)
		stream_text(out, NULL, texts[i]);
	stream_close(out, ']');
}

void comparison_write_side(const struct comparison_side *side, const char *key, struct buffer *out)
{
	if (!comparison_side_exists(side)) {
		stream_value(out, key, NULL);
		return;
	}
	stream_open(out, key, '{');
	if (side->file) {
		stream_text(out, "file", side->file);
	} else {
		stream_integer(out, "id", side->id);
		stream_text(out, "suite", side->suite);
		stream_text(out, "machine", side->machine);
		stream_text(out, "order", side->order);
		if (side->short_order)
			stream_text(out, "short_order", side->short_order);
	}
	stream_close(out, '}');
}

static void write_machine_difference(const struct machine_difference *difference, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "field", difference->field);
	stream_text(out, "before", difference->before);
	stream_text(out, "after", difference->after);
	stream_close(out, '}');
}

void comparison_write_summary(const struct comparison_summary *summary, struct buffer *out)
{
	stream_open(out, "summary", '{');
	write_count(out, "tests", summary->tests);
	for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
		write_count(out, verdict_name(verdict), summary->verdicts[verdict]);
	for (enum test_status status = TEST_PASSED + 1; status < TEST_STATUSES; status++)
		write_count(out, comparison_status_key(status), summary->statuses[status]);
	write_count(out, "same_binary", summary->same_binary);
	write_count(out, "too_few_samples", summary->too_few_samples);
	write_count(out, "too_small", summary->too_small);
	stream_close(out, '}');
}

static void write_metric_summary(const struct metric_summary *metric, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", metric->name);
	stream_text(out, "unit", metric->unit);
	stream_bool(out, "bigger_is_better", metric->bigger_is_better);
	write_count(out, "tests", metric->tests);
	stream_number(out, "geomean", metric->geomean);
	write_count(out, "regressed", metric->regressed);
	write_count(out, "improved", metric->improved);
	stream_close(out, '}');
}

static void write_function(const struct function_summary *function, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", function->binary);
	stream_text(out, "name", function->name);
	stream_text(out, "event", function->event);
	stream_text(out, "verdict", verdict_name(function->verdict));
	stream_number(out, "ratio", function->ratio);
	stream_number(out, "change", function->change);
	write_texts(out, "tests", function->tests.items, function->tests.count);
	stream_close(out, '}');
}

static void write_metric(const struct metric_comparison *metric, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", metric->name);
	stream_number(out, "before", metric->before);
	stream_number(out, "after", metric->after);
	stream_text(out, "verdict", verdict_name(metric->verdict));
	stream_text(out, "finding", finding_name(metric->finding));
	stream_number(out, "ratio", metric->ratio);
	stream_number(out, "noise", metric->noise);
	if (metric->spark.count) {
		stream_open(out, "spark", '[');
		vector_for_each(value, &metric->spark)
			stream_number(out, NULL, *value);
		stream_close(out, ']');
	}
	stream_close(out, '}');
}

void comparison_write_test(const struct test_comparison *test, bool with_events, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", test->name);
	stream_text(out, "status", test_status_name(test->status));
	stream_text(out, "verdict", verdict_name(test->verdict));
	stream_value(out, "same_binary", test->has_hashes ? json_boolean(test->same_binary) : NULL);
	stream_bool(out, "has_profile", test->has_profile);
	culprit_write(&test->culprit, out);
	stream_open(out, "metrics", '[');
	vector_for_each(metric, &test->metrics)
		write_metric(metric, out);
	stream_close(out, ']');
	if (with_events) {
		stream_open(out, "events", '[');
		vector_for_each(event, &test->events)
			event_comparison_write(event, out);
		stream_close(out, ']');
	}
	write_texts(out, "notes", test->notes.items, test->notes.count);
	stream_close(out, '}');
}

void comparison_write(const struct comparison *comparison, struct buffer *out)
{
	stream_open(out, NULL, '{');
	comparison_write_side(&comparison->before, "before", out);
	comparison_write_side(&comparison->after, "after", out);

	stream_open(out, "machine_differences", '[');
	vector_for_each(difference, &comparison->machine_differences)
		write_machine_difference(difference, out);
	stream_close(out, ']');

	comparison_write_summary(&comparison->summary, out);

	stream_open(out, "metrics", '[');
	vector_for_each(metric, &comparison->metrics)
		write_metric_summary(metric, out);
	stream_close(out, ']');

	stream_open(out, "functions", '[');
	vector_for_each(function, &comparison->functions)
		write_function(function, out);
	stream_close(out, ']');

	stream_open(out, "tests", '[');
	vector_for_each(test, &comparison->tests)
		comparison_write_test(test, comparison->with_events, out);
	stream_close(out, ']');
	stream_close(out, '}');
}
