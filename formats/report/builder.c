#include "formats/report/builder.h"

#include <openssl/evp.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/lnt/profile.h"

/* Text files give numbers as text too. Only what is longer than a number counts as a hash. */
enum { LONGEST_NUMBER = 31 };
enum { MOST_WARNINGS = 101, LONGEST_WARNING = 1000 };

static struct error *count_text(struct builder *builder, size_t length)
{
	builder->text_bytes += length;
	if (builder->text_bytes > REPORT_MAX_TEXT_BYTES)
		return error_new(ERR_LIMIT, "the tests' names and hashes are past the limit of %d MiB",
				 REPORT_MAX_TEXT_BYTES >> 20);
	return NULL;
}

struct error *builder_test(struct builder *builder, const char *name, size_t *test)
{
	struct run *run = builder->report->run;
	if (!*name)
		return error_new(ERR_INPUT, "a test's name is empty");
	if (strlen(name) > REPORT_MAX_NAME)
		return error_new(ERR_LIMIT, "the name '%.40s...' is longer than the limit of %d bytes", name,
				 REPORT_MAX_NAME);
	AUTO_FREE char *valid = text_is_utf8(name) ? NULL : text_as_utf8(name);
	const struct test_result *found = run_test(run, valid ?: name);
	*test = (size_t)(found - run->tests.items);
	if (run->tests.count > REPORT_MAX_TESTS)
		return error_new(ERR_LIMIT, "more than the limit of %d tests", REPORT_MAX_TESTS);
	if (*test == builder->progress.count)
		TRY(count_text(builder, strlen(found->name)));
	struct test_progress *progress =
		*test == builder->progress.count ? vector_add(&builder->progress) : &builder->progress.items[*test];
	if (progress->file != builder->file)
		progress->first_sample = progress->samples;
	progress->file = builder->file;
	return NULL;
}

static struct error *add_value(struct builder *builder, size_t test, struct measurement at, const struct value *value)
{
	struct run *run = builder->report->run;
	if (at.sample >= REPORT_MAX_SAMPLES)
		return error_new(ERR_LIMIT, "more than the limit of %d samples", REPORT_MAX_SAMPLES);
	if (value->kind == VALUE_LIST || value->kind == VALUE_OBJECT)
		return error_new(ERR_INPUT, "must be a number, a string or a list of them");
	if (value->kind == VALUE_NULL)
		return NULL;
	if (++builder->values > REPORT_MAX_VALUES)
		return error_new(ERR_LIMIT, "more than the limit of %d values in a run", REPORT_MAX_VALUES);
	size_t length = value->kind == VALUE_TEXT ? strlen(value->text) : 0;
	if (length > REPORT_MAX_NAME)
		return error_new(ERR_LIMIT, "longer than the limit of %d bytes", REPORT_MAX_NAME);
	if (length > LONGEST_NUMBER)
		TRY(count_text(builder, length));
	at.number = value->number;
	at.text = value->kind == VALUE_TEXT ? arena_text(&run->arena, value->text) : NULL;
	vector_push(&run->tests.items[test].measurements, at);
	builder->progress.items[test].samples = MAX(builder->progress.items[test].samples, at.sample + 1);
	return NULL;
}

static struct error *add_values(struct builder *builder, size_t test, const char *metric, uint32_t first,
				const struct value *values)
{
	if (text_equal(metric, "profile")) {
		struct bytes profile = { 0 };
		TRY(builder_decode_profile(builder, values, &profile));
		return builder_set_profile(builder, test, profile);
	}
	if (strlen(metric) > REPORT_MAX_NAME)
		return error_new(ERR_LIMIT, "the metric's name is longer than the limit of %d bytes", REPORT_MAX_NAME);
	struct measurement at = { .metric = (uint32_t)names_add(&builder->report->run->metric_names, metric),
				  .sample = first };
	if (at.metric >= REPORT_MAX_METRICS)
		return error_new(ERR_LIMIT, "more than the limit of %d metrics", REPORT_MAX_METRICS);
	if (values->kind != VALUE_LIST)
		return add_value(builder, test, at, values);
	value_for_each(value, values)
	{
		TRY(add_value(builder, test, at, value));
		at.sample++;
	}
	return NULL;
}

struct error *builder_add(struct builder *builder, size_t test, const char *metric, uint32_t first,
			  const struct value *values)
{
	struct error *err = add_values(builder, test, metric, first, values);
	return error_wrap(err, "test %s: %.100s", builder->report->run->tests.items[test].name, metric);
}

struct error *builder_append(struct builder *builder, size_t test, const char *metric, const struct value *values)
{
	const struct run *run = builder->report->run;
	const struct test_result *result = &run->tests.items[test];
	uint32_t first = builder->progress.items[test].first_sample;
	size_t number = 0, left = names_find(&run->metric_names, metric, &number) ? result->measurements.count : 0;
	while (left && result->measurements.items[left - 1].metric != number)
		left--;
	if (left)
		first = MAX(first, result->measurements.items[left - 1].sample + 1);
	return builder_add(builder, test, metric, first, values);
}

struct error *builder_decode_profile(struct builder *builder, const struct value *encoded, struct bytes *out)
{
	if (encoded->kind == VALUE_LIST)
		encoded = encoded->first;
	while (value_is(encoded, VALUE_NULL) && !encoded->key)
		encoded = encoded->next;
	*out = (struct bytes){ 0 };
	if (!encoded || encoded->kind == VALUE_NULL)
		return NULL;
	if (encoded->kind != VALUE_TEXT)
		return error_new(ERR_INPUT, "must be a string in base64");

	size_t length = strlen(encoded->text);
	uint8_t *data = arena_alloc(&builder->report->run->arena, length / 4 + 2, 3);
	int size = 0, tail = 0;
	EVP_ENCODE_CTX *decoder = allocated(EVP_ENCODE_CTX_new());
	EVP_DecodeInit(decoder);
	bool valid = EVP_DecodeUpdate(decoder, data, &size, (const uint8_t *)encoded->text, (int)length) >= 0 &&
		     EVP_DecodeFinal(decoder, data + size, &tail) >= 0;
	EVP_ENCODE_CTX_free(decoder);
	struct bytes decoded = { data, (size_t)size + (size_t)tail };
	if (length && (!valid || !is_lnt_profile(decoded)))
		return error_new(ERR_INPUT, "not an LNT profile of version 1 or 2 in base64");
	*out = decoded;
	return NULL;
}

struct error *builder_set_profile(struct builder *builder, size_t test, struct bytes profile)
{
	struct bytes *slot = &builder->report->run->tests.items[test].lnt_profile;
	if (slot->size)
		return NULL;
	/* A profile that many microbenchmarks share counts each time, since each is stored. */
	builder->profile_bytes += profile.size;
	if (builder->profile_bytes > REPORT_MAX_BYTES)
		return error_new(ERR_LIMIT, "the profiles are past the limit of %d MiB", REPORT_MAX_BYTES >> 20);
	*slot = profile;
	return NULL;
}

struct suite_metric *builder_describe(struct builder *builder, struct suite_metric metric)
{
	struct suite_metrics *all = &builder->report->described_metrics;
	struct arena *arena = &builder->report->run->arena;
	size_t number = names_add(&builder->described, metric.name);
	if (number == all->count) {
		metric.name = arena_text(arena, metric.name);
		metric.unit = metric.unit && text_is_utf8(metric.unit) ? arena_text(arena, metric.unit) : NULL;
		metric.unit_abbrev = arena_text(arena, metric.unit_abbrev);
		vector_push(all, metric);
	}
	return &all->items[number];
}

void builder_warn(struct builder *builder, const char *file, const char *format, ...)
{
	struct report *report = builder->report;
	if (report->warnings.count >= MOST_WARNINGS)
		return;
	char sentence[LONGEST_WARNING];
	va_list args;
	va_start(args, format);
	vsnprintf(sentence, sizeof sentence, format, args);
	va_end(args);
	vector_push(&report->warnings, arena_printf(&report->run->arena, "%s: %s", file ?: "the report", sentence));
}

struct bytes take_line(struct cursor *in)
{
	size_t start = in->pos;
	while (cursor_left(in) && in->data[in->pos] != '\n' && in->data[in->pos] != '\r')
		in->pos++;
	struct bytes line = { in->data + start, in->pos - start };
	if (cursor_left(in) && in->data[in->pos++] == '\r' && cursor_left(in) && in->data[in->pos] == '\n')
		in->pos++;
	return line;
}

char *split_metric(const char *suite, const char *name_and_metric, const char **metric)
{
	static const struct {
		const char *suite, *suffix, *metric;
	} short_names[] = {
		{ "nts", ".compile", "compile_time" },
		{ "nts", ".compile.status", "compile_status" },
		{ "nts", ".exec", "execution_time" },
		{ "nts", ".exec.status", "execution_status" },
		{ "nts", ".mem", "mem_bytes" },
		{ "nts", ".hash.status", "hash_status" },
		{ "nts", ".size", "code_size" },
		{ "compile", ".mem", "mem_bytes" },
		{ "compile", ".size", "size_bytes" },
		{ "compile", ".mem.status", "mem_status" },
		{ "compile", ".sys", "sys_time" },
		{ "compile", ".size.status", "size_status" },
		{ "compile", ".user", "user_time" },
		{ "compile", ".sys.status", "sys_status" },
		{ "compile", ".wall", "wall_time" },
		{ "compile", ".user.status", "user_status" },
		{ "compile", ".wall.status", "wall_status" },
	};
	for (size_t i = 0; i < COUNT_OF(short_names); i++) {
		if (text_ends_with(name_and_metric, short_names[i].suffix) &&
		    text_equal(short_names[i].suite, suite ?: DEFAULT_SUITE)) {
			*metric = short_names[i].metric;
			return xstrndup(name_and_metric, strlen(name_and_metric) - strlen(short_names[i].suffix));
		}
	}
	const char *dot = strrchr(name_and_metric, '.');
	if (!dot)
		return NULL;
	*metric = dot + 1;
	return xstrndup(name_and_metric, (size_t)(dot - name_and_metric));
}
