#include "base/json_stream.h"
#include "views/comparison/events_json.h"
#include "views/comparison/json.h"

#include <math.h>

const char *comparison_status_key(enum test_status status)
{
	return status == TEST_PASSED ? NULL : status == TEST_NEW_FAILURE ? "new_failures" : test_status_name(status);
}

const char *gate_result_name(enum gate_result result)
{
	return result == GATE_PASSED ? "passed" : result == GATE_FAILED ? "failed" : "not-judged";
}

static void write_count(struct buffer *out, const char *key, size_t count)
{
	stream_integer(out, key, (int64_t)count);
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
		stream_open(out, "runs", '[');
		vector_for_each(run, &side->runs)
			stream_integer(out, NULL, *run);
		stream_close(out, ']');
		stream_text(out, "suite", side->suite);
		stream_text(out, "machine", side->machine);
		stream_text(out, "branch", side->branch);
		stream_text(out, "order", side->order);
		if (side->revision)
			stream_text(out, "revision", side->revision);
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

static void write_aspect_summary(const struct aspect_summary *summary, const char *key, struct buffer *out)
{
	stream_open(out, key, '{');
	stream_text(out, "verdict", summary->tests ? verdict_name(summary->verdict) : NULL);
	write_count(out, "tests", summary->tests);
	write_count(out, "regressed", summary->regressed);
	write_count(out, "improved", summary->improved);
	write_count(out, "unconfirmed", summary->unconfirmed);
	write_count(out, "inconclusive", summary->inconclusive);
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
	write_count(out, "common_shift", summary->common_shift);
	write_count(out, "unconfirmed", summary->unconfirmed);
	write_count(out, "inconclusive", summary->inconclusive);
	write_count(out, "unresolved", summary->unresolved);
	write_count(out, "unreadable", summary->unreadable);
	write_count(out, "not_gating", summary->not_gating);
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		write_aspect_summary(&summary->aspects[aspect], aspect_name(aspect), out);
	stream_close(out, '}');
}

static void write_confirmed(const struct confirmed_summary *confirmed, struct buffer *out)
{
	if (!confirmed->entries.count)
		return;
	stream_open(out, "confirmed", '{');
	stream_number(out, "ratio", confirmed->ratio);
	stream_open(out, "entries", '[');
	vector_for_each(entry, &confirmed->entries) {
		stream_open(out, NULL, '{');
		stream_integer(out, "id", entry->id);
		stream_text(out, "kind", step_kind_name(entry->kind));
		stream_number(out, "ratio", entry->ratio);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_close(out, '}');
}

static void write_metric_summary(const struct metric_summary *metric, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", metric->name);
	stream_text(out, "unit", metric->unit);
	stream_text(out, "aspect", aspect_name(metric->aspect));
	stream_bool(out, "bigger_is_better", metric->bigger_is_better);
	stream_bool(out, "gates", metric->gates);
	stream_bool(out, "profiled", metric->profiled);
	write_count(out, "tests", metric->tests);
	stream_number(out, "geomean", metric->geomean);
	stream_number(out, "low", metric->low);
	stream_number(out, "high", metric->high);
	stream_bool(out, "interval_from_history", metric->interval_from_history);
	stream_text(out, "verdict", verdict_name(metric->verdict));
	write_confirmed(&metric->confirmed, out);
	write_count(out, "regressed", metric->regressed);
	write_count(out, "improved", metric->improved);
	write_count(out, "inconclusive", metric->inconclusive);
	stream_number(out, "inconclusive_noise", metric->inconclusive_noise);
	stream_close(out, '}');
}

static void write_function(const struct function_summary *function, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", function->binary);
	stream_text(out, "name", function->name);
	function_names_write(function->source_file, function->aliases, out);
	stream_text(out, "event", function->event);
	stream_text(out, "verdict", verdict_name(function->verdict));
	stream_number(out, "ratio", function->ratio);
	stream_number(out, "change", function->change);
	stream_texts(out, "tests", function->tests.items, function->tests.count);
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
	if (!isnan(metric->low)) {
		stream_number(out, "low", metric->low);
		stream_number(out, "high", metric->high);
	}
	stream_number(out, "adjusted", metric->adjusted);
	stream_number(out, "noise", metric->noise);
	stream_bool(out, "inconclusive", metric->inconclusive);
	stream_bool(out, "gates", metric->gates);
	write_confirmed(&metric->confirmed, out);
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
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		stream_text(out, aspect_name(aspect),
			    test->aspects[aspect].compared ? verdict_name(test->aspects[aspect].verdict) : NULL);
	stream_bool(out, "inconclusive", test->inconclusive);
	stream_bool(out, "muted", test->muted);
	stream_bool(out, "fails_gate", test->fails_gate);
	stream_value(out, "same_binary", test->has_hashes ? json_boolean(test->same_binary) : NULL);
	stream_bool(out, "has_profile", test->has_profile);
	if (test->earlier.id) {
		stream_open(out, "earlier", '{');
		stream_integer(out, "id", test->earlier.id);
		stream_text(out, "order", test->earlier.order);
		stream_close(out, '}');
	}
	culprit_write(&test->culprit, "culprit", out);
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
	stream_texts(out, "notes", test->notes.items, test->notes.count);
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

	AUTO_JSON commits = commit_range_json(&comparison->commits);
	stream_value(out, "commits", commits);
	stream_texts(out, "notes", comparison->notes.items, comparison->notes.count);
	comparison_write_summary(&comparison->summary, out);

	stream_open(out, "gate", '{');
	stream_text(out, "result", gate_result_name(comparison->gate.result));
	stream_text(out, "reason", comparison->gate.reason);
	stream_bool(out, "other_differences", comparison->gate.other_differences);
	stream_close(out, '}');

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
