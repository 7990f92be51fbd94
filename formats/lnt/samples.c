#include "formats/lnt/samples.h"

#include <math.h>

#include "base/json_stream.h"
#include "formats/lnt/report_writer.h"

static size_t sample_count(const struct test_result *test)
{
	size_t count = 1;
	vector_for_each(measurement, &test->measurements)
		count = MAX(count, measurement->sample + (size_t)1);
	return count;
}

struct sample_table sample_table_of(const struct run *run, const struct test_result *test)
{
	struct sample_table table = { .samples = sample_count(test) };
	table.cells = xcalloc(table.samples, run->metric_names.list.count * sizeof(struct measurement *));
	vector_for_each(measurement, &test->measurements)
		table.cells[measurement->metric * table.samples + measurement->sample] = measurement;
	return table;
}

void sample_write_value(struct buffer *out, const char *key, const struct measurement *value)
{
	if (!value || value->text)
		stream_text(out, key, value ? value->text : NULL);
	else if (isfinite(value->number))
		stream_number(out, key, value->number);
	else if (isnan(value->number))
		stream_text(out, key, "NaN");
	else
		stream_text(out, key, value->number > 0 ? "Infinity" : "-Infinity");
}

static void write_metrics(const struct run *run, struct sample_table table, size_t sample, bool with_nulls,
			  struct buffer *out)
{
	for (size_t i = 0; i < run->metric_names.list.count; i++) {
		const struct measurement *value = table.cells[i * table.samples + sample];
		if (value || with_nulls)
			sample_write_value(out, run->metric_names.list.items[i], value);
	}
}

/* Without an order field, unset metrics are null. */
static void write_all(const struct run *run, const char *order_field, const char *order, struct buffer *out)
{
	int64_t id = run->id * SAMPLE_IDS_PER_RUN;
	vector_for_each(test, &run->tests) {
		struct sample_table table = sample_table_of(run, test);
		for (size_t sample = 0; sample < table.samples; sample++) {
			stream_open(out, NULL, '{');
			stream_integer(out, "id", ++id);
			stream_integer(out, "run_id", run->id);
			stream_text(out, "name", test->name);
			if (order_field)
				stream_text(out, order_field, order);
			write_metrics(run, table, sample, !order_field, out);
			stream_close(out, '}');
		}
		free(table.cells);
	}
}

void samples_write_for_run(const struct run *run, struct buffer *out)
{
	write_all(run, NULL, NULL, out);
}

void samples_write_for_list(const struct suite *suite, const struct run *run, struct buffer *out)
{
	AUTO_JSON order = report_order_json(suite, run->order);
	const char *field = suite->order_fields.items[0];
	write_all(run, field, json_get_text(order, field), out);
}

struct sample sample_find(const struct run *run, int64_t id)
{
	int64_t first = run->id * SAMPLE_IDS_PER_RUN + 1;
	vector_for_each(test, &run->tests) {
		int64_t end = first + (int64_t)sample_count(test);
		if (first <= id && id < end)
			return (struct sample){ .id = id, .test = test, .index = (size_t)(id - first) };
		first = end;
	}
	return (struct sample){ .id = id };
}

void sample_write(const struct run *run, struct sample sample, int64_t test_id, struct buffer *out)
{
	struct sample_table table = sample_table_of(run, sample.test);
	stream_open(out, NULL, '{');
	stream_integer(out, "id", sample.id);
	stream_integer(out, "test_id", test_id);
	write_metrics(run, table, sample.index, false, out);
	stream_close(out, '}');
	free(table.cells);
}
