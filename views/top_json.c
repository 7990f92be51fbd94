/* top_json.c: writes openapi.json's Top. */
#include "base/json_stream.h"
#include "compare/culprit.h"
#include "model/branch.h"
#include "model/identity.h"
#include "views/profile_json.h"
#include "views/top.h"

static void write_part(struct buffer *out, const struct top_part *part)
{
	profile_json_write_cost(out, part->cost);
	stream_number(out, "share", part->share);
	stream_number(out, "mean_share", part->mean_share);
}

static void write_remainder(struct buffer *out, const char *key, const struct top_part *part)
{
	stream_open(out, key, '{');
	write_part(out, part);
	stream_close(out, '}');
}

static void write_test(struct buffer *out, const char *key, const struct top_test *test)
{
	stream_open(out, key, '{');
	stream_text(out, "name", test->name);
	profile_json_write_cost(out, test->cost);
	stream_number(out, "share", test->share);
	stream_close(out, '}');
}

static void write_function(struct buffer *out, const struct top_function *function)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", function->name);
	stream_text(out, "qualified_name", function->qualified_name);
	function_names_write(function->source_file, function->aliases, out);
	stream_text(out, "binary", function->binary);
	write_part(out, &function->part);
	profile_json_write_count(out, "tests", function->tests);
	write_test(out, "costliest_test", &function->costliest);
	stream_close(out, '}');
}

static void write_events(struct buffer *out, const struct top_report *report)
{
	stream_text(out, "event", report->event);
	stream_text(out, "unit", event_unit(report->event));
	stream_open(out, "events", '[');
	vector_for_each(event, &report->events) {
		stream_open(out, NULL, '{');
		stream_text(out, "name", event->name);
		profile_json_write_count(out, "tests", event->tests);
		stream_close(out, '}');
	}
	stream_close(out, ']');
}

static void write_tests(struct buffer *out, const struct top_report *report)
{
	profile_json_write_count(out, "tests", report->tests);
	write_test(out, "longest_test", &report->longest);
	stream_open(out, "left_out", '[');
	vector_for_each(omission, &report->left_out) {
		stream_open(out, NULL, '{');
		stream_text(out, "test", omission->test);
		stream_text(out, "reason", omission->reason);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_open(out, "notes", '[');
	vector_for_each(note, &report->notes)
		stream_text(out, NULL, *note);
	stream_close(out, ']');
}

void top_report_write(const struct top_report *report, struct buffer *out)
{
	const struct run_summary *run = report->summary->runs.items;
	AUTO_JSON summary = run_summary_json(run);
	AUTO_FREE char *name = run_name(run->machine, run->branch, run->order);
	stream_open(out, NULL, '{');
	stream_value(out, "run", summary);
	stream_text(out, "name", name);
	write_events(out, report);
	write_tests(out, report);
	profile_json_write_cost(out, report->total);
	stream_text(out, "sort", top_sort_names[report->sort]);
	profile_json_write_count(out, "function_count", report->function_count);
	stream_open(out, "functions", '[');
	vector_for_each(function, &report->functions)
		write_function(out, function);
	stream_close(out, ']');
	write_remainder(out, "other_functions", &report->others);
	write_remainder(out, "below_threshold", &report->below_threshold);
	write_remainder(out, "unresolved", &report->unresolved);
	stream_close(out, '}');
}
