/* report_pack.c: a report as bytes, for the pipe from the limited child. */
#include "base/packing.h"
#include "formats/report/report.h"

static void pack_json(struct buffer *out, const json_t *value)
{
	AUTO_BUFFER text = { 0 };
	json_write(value, &text);
	pack_bytes(out, buffer_bytes(&text));
}

static void unpack_fields(struct unpacker *in, json_t *fields)
{
	AUTO_JSON value = NULL;
	struct bytes text = unpack_bytes(in);
	if (!in->error)
		in->error = json_parse(text, &value);
	json_object_update(fields, value);
}

void report_pack(const struct report *report, struct buffer *out)
{
	const struct run *run = report->run;
	pack_text(out, run->suite);
	pack_text(out, run->machine);
	pack_double(out, run->start_time);
	pack_double(out, run->end_time);
	pack_json(out, run->machine_fields);
	pack_json(out, run->fields);
	pack_texts(out, run->metric_names.list);
	buffer_add_varint(out, run->tests.count);
	vector_for_each(test, &run->tests) {
		pack_text(out, test->name);
		buffer_add_varint(out, test->measurements.count);
		vector_for_each(measurement, &test->measurements) {
			buffer_add_varint(out, measurement->metric);
			buffer_add_varint(out, measurement->sample);
			pack_text(out, measurement->text);
			if (!measurement->text)
				pack_double(out, measurement->number);
		}
	}
	buffer_add_varint(out, report->recordings.count);
	vector_for_each(recording, &report->recordings) {
		pack_text(out, recording->test);
		pack_text(out, recording->path);
	}
	pack_texts(out, report->warnings);
	buffer_add_varint(out, report->described_metrics.count);
	vector_for_each(metric, &report->described_metrics) {
		pack_text(out, metric->name);
		pack_text(out, metric->unit);
		pack_text(out, metric->unit_abbrev);
		buffer_add_varint(out, metric->bigger_is_better);
		buffer_add_varint(out, metric->watch);
	}
	pack_texts(out, report->stray_metrics.list);
	buffer_add_varint(out, report->has_metric_text);
}

static void unpack_test(struct unpacker *in, struct run *run)
{
	struct test_result *test = run_test(run, unpack_text(in));
	size_t count = unpack_count(in, 3);
	vector_reserve(&test->measurements, count);
	for (; count && !in->error; count--) {
		struct measurement *measurement = vector_add(&test->measurements);
		measurement->metric = (uint32_t)unpack_index(in, run->metric_names.list.count);
		measurement->sample = (uint32_t)unpack_index(in, REPORT_MAX_SAMPLES);
		measurement->text = arena_text(&run->arena, unpack_optional_text(in));
		if (!measurement->text)
			measurement->number = unpack_double(in);
	}
}

struct error *report_unpack(struct bytes packed, struct report **out)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	SCOPED(report) report = NEW(struct report);
	struct run *run = report->run = run_new();
	run->suite = arena_text(&run->arena, unpack_optional_text(&in));
	run->machine = arena_text(&run->arena, unpack_optional_text(&in));
	run->start_time = unpack_double(&in);
	run->end_time = unpack_double(&in);
	unpack_fields(&in, run->machine_fields);
	unpack_fields(&in, run->fields);
	for (size_t left = unpack_count(&in, 2); left; left--)
		names_add(&run->metric_names, unpack_text(&in));
	for (size_t left = unpack_count(&in, 3); left; left--)
		unpack_test(&in, run);
	for (size_t left = unpack_count(&in, 4); left; left--) {
		struct named_recording *recording = vector_add(&report->recordings);
		recording->test = arena_text(&run->arena, unpack_text(&in));
		recording->path = arena_text(&run->arena, unpack_text(&in));
	}
	for (size_t left = unpack_count(&in, 2); left; left--)
		vector_push(&report->warnings, arena_text(&run->arena, unpack_text(&in)));
	for (size_t left = unpack_count(&in, 6); left; left--) {
		struct suite_metric *metric = vector_add(&report->described_metrics);
		metric->name = arena_text(&run->arena, unpack_text(&in));
		metric->unit = arena_text(&run->arena, unpack_optional_text(&in));
		metric->unit_abbrev = arena_text(&run->arena, unpack_optional_text(&in));
		metric->bigger_is_better = unpack_number(&in);
		metric->watch = (enum metric_watch)unpack_index(&in, WATCH_UNDECIDED + 1);
	}
	for (size_t left = unpack_count(&in, 2); left; left--)
		names_add(&report->stray_metrics, unpack_text(&in));
	report->has_metric_text = unpack_number(&in);
	TRY(unpack_finish(&in, "report"));
	*out = TAKE(report);
	return NULL;
}
