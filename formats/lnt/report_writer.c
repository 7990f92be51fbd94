#include "formats/lnt/report_writer.h"

#include <openssl/evp.h>

#include "base/clock.h"
#include "base/json_stream.h"
#include "formats/lnt/samples.h"
#include "formats/lnt/version.h"

static json_t *report_machine_json(const struct run *run)
{
	json_t *machine = allocated(json_object());
	json_put(machine, "name", json_text(run->machine));
	json_object_update_missing(machine, run->machine_fields);
	return machine;
}

/* Without the zone, as LNT has it. */
static json_t *date_json(double date)
{
	struct date_text spelled = clock_format(date);
	spelled.text[strcspn(spelled.text, "Z")] = '\0';
	return json_text(spelled.text);
}

json_t *report_order_json(const struct suite *suite, const char *order)
{
	json_t *object = allocated(json_object());
	const char *rest = order ?: "";
	for (size_t i = 0; i < suite->order_fields.count; i++) {
		const char *end = i + 1 < suite->order_fields.count ? strstr(rest, ORDER_SEPARATOR) : NULL;
		AUTO_FREE char *part = xstrndup(rest, end ? (size_t)(end - rest) : strlen(rest));
		json_put(object, suite->order_fields.items[i], json_text(part));
		rest = end ? end + strlen(ORDER_SEPARATOR) : "";
	}
	return object;
}

json_t *report_run_json(const struct suite *suite, const struct run *run)
{
	json_t *object = allocated(json_object());
	json_put(object, "start_time", date_json(run->start_time));
	json_put(object, "end_time", date_json(run->end_time));
	/* A run keeps several order fields as they were sent, and one may hold the separator. */
	if (suite->order_fields.count > 1)
		json_object_update_missing(object, run->fields);
	AUTO_JSON order = report_order_json(suite, run->order);
	json_object_update_missing(object, order);
	json_object_update_missing(object, run->fields);
	return object;
}

static void write_metric(struct buffer *out, const char *name, const struct measurement *const *values, size_t count)
{
	while (count && !values[count - 1])
		count--;
	if (count == 1)
		sample_write_value(out, name, values[0]);
	if (count < 2)
		return;
	stream_open(out, name, '[');
	for (size_t i = 0; i < count; i++)
		sample_write_value(out, NULL, values[i]);
	stream_close(out, ']');
}

static void write_profile(struct buffer *out, struct bytes profile)
{
	AUTO_FREE uint8_t *encoded = xcalloc(profile.size / 3 + 2, 4);
	EVP_EncodeBlock(encoded, profile.data, (int)profile.size);
	stream_text(out, "profile", (const char *)encoded);
}

void report_write_start(const struct suite *suite, const struct run *run, struct buffer *out)
{
	AUTO_JSON machine = report_machine_json(run);
	AUTO_JSON fields = report_run_json(suite, run);
	stream_open(out, NULL, '{');
	stream_text(out, LNT_VERSION_KEY, LNT_FORMAT_VERSION);
	stream_value(out, "machine", machine);
	stream_value(out, "run", fields);
	stream_open(out, "tests", '[');
}

void report_write_test(const struct run *run, const struct test_result *test, struct bytes profile, struct buffer *out)
{
	const struct strings metrics = run->metric_names.list;
	struct sample_table table = sample_table_of(run, test);
	stream_open(out, NULL, '{');
	stream_text(out, "name", test->name);
	for (size_t i = 0; i < metrics.count; i++)
		write_metric(out, metrics.items[i], table.cells + i * table.samples, table.samples);
	/* LNT drops a profile whose entry has nothing else. */
	if (profile.size && !test->measurements.count && metrics.count)
		sample_write_value(out, metrics.items[0], NULL);
	if (profile.size)
		write_profile(out, profile);
	stream_close(out, '}');
	free(table.cells);
}

void report_write_end(struct buffer *out)
{
	stream_close(out, ']');
	stream_close(out, '}');
}
