/* google_benchmark.c: Google Benchmark's JSON. */
#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/harnesses/form.h"

static bool recognise(struct bytes text)
{
	return json_mentions(text, "benchmarks") &&
	       (json_mentions(text, "num_cpus") || json_mentions(text, "real_time"));
}

struct reader {
	struct results *results;
	const struct tree *tree;
	const char *program;   /* NULL before the first row. */
	struct names measured; /* Benchmarks that have a row for a repetition. */
	struct names failed;
	struct result mean; /* The latest result, if it is a mean, which a median replaces. */
};

static bool is_true_at(const struct value *row, const char *key)
{
	const struct value *value = value_get(row, key);
	return value_is(value, VALUE_BOOL) && value->number != 0;
}

static bool is_counter(const struct value *member)
{
	static const char *const others[] = { "family_index", "per_family_instance_index",
					      "repetitions",  "repetition_index",
					      "threads",      "iterations",
					      "real_time",    "cpu_time" };
	size_t index;
	return member->kind == VALUE_NUMBER && !text_find(member->key, others, COUNT_OF(others), &index);
}

static struct error *read_numbers(struct results *results, const struct value *row)
{
	const char *unit = value_text_at(row, "time_unit") ?: "ns";
	const struct value *real = NULL, *cpu = value_get(row, "cpu_time");
	double per_second = units_per_second(unit);
	if (!per_second)
		return error_new(ERR_INPUT, "'time_unit' must be ns, us, ms or s, not '%.40s'", unit);
	TRY(value_need(row, "real_time", VALUE_NUMBER, &real));
	results_set(results, EXECUTION_TIME, real->number / per_second);
	if (value_is(cpu, VALUE_NUMBER))
		results_set(results, "cpu_time", cpu->number / per_second);
	value_for_each(member, row) if (is_counter(member)) results_set_counter(results, member->key, member->number);
	return NULL;
}

/* "mean" and the like, or NULL for a repetition. Before version 1.5, only the end of its name tells an aggregate. */
static const char *aggregate_of(const struct value *row, const char *name)
{
	static const char *const usual[] = { "mean", "median", "stddev", "BigO", "RMS" };
	const char *type = value_text_at(row, "run_type"), *ending = strrchr(name, '_');
	size_t index;
	if (text_equal(type, "iteration"))
		return NULL;
	return value_text_at(row, "aggregate_name")
		       ?: ending && (type || text_find(ending + 1, usual, COUNT_OF(usual), &index)) ? ending + 1
												    : NULL;
}

static void add_result(struct reader *reader, const char *name)
{
	if (!reader->program) {
		const char *path = value_text_at(value_get(reader->tree->root, "context"), "executable");
		reader->program = arena_printf(&reader->results->arena, "%.*s", NAME_MAX, path_name(path ?: ""));
	}
	results_add(reader->results, name, *reader->program ? reader->program : NULL);
	reader->mean = (struct result){ 0 };
}

/* With --benchmark_report_aggregates_only, the median, or else the mean, stands for the repetitions. */
static struct error *read_aggregate(struct reader *reader, const struct value *row, const char *name,
				    const char *aggregate)
{
	struct results *results = reader->results;
	bool is_mean = text_equal(aggregate, "mean");
	if (!is_mean && !text_equal(aggregate, "median"))
		return NULL;
	AUTO_FREE char *own_name = xstrndup(
		name, strlen(name) - (text_ends_with(name, is_mean ? "_mean" : "_median") ? strlen(aggregate) + 1 : 0));
	if (names_find(&reader->measured, own_name, NULL))
		return NULL;
	if (!is_mean && text_equal(reader->mean.name, own_name)) {
		results->list.count--;
		results->values.count = reader->mean.first_value;
	}
	add_result(reader, own_name);
	if (is_mean)
		reader->mean = results->list.items[results->list.count - 1];
	return read_numbers(results, row);
}

static struct error *read_row(void *context, const struct value *row)
{
	struct reader *reader = context;
	const struct value *name = NULL;
	TRY(value_need(row, "name", VALUE_TEXT, &name));
	const char *aggregate = aggregate_of(row, name->text);
	if (aggregate)
		return read_aggregate(reader, row, name->text, aggregate);
	add_result(reader, name->text);
	if (is_true_at(row, "error_occurred")) {
		size_t count = reader->failed.list.count;
		if (names_add(&reader->failed, name->text) == count)
			results_warn(reader->results, "%.200s failed: %.200s", name->text,
				     value_text_at(row, "error_message") ?: "");
		results_set_status(reader->results, STATUS_FAILURE);
		return NULL;
	}
	if (is_true_at(row, "skipped")) {
		results_set_status(reader->results, STATUS_SKIPPED);
		return NULL;
	}
	names_add(&reader->measured, name->text);
	return read_numbers(reader->results, row);
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	AUTO_TREE tree = { 0 };
	struct reader reader = { .results = results, .tree = &tree };
	struct error *err = json_read_list(content, "benchmarks", &tree, read_row, &reader);
	names_clear(&reader.measured);
	names_clear(&reader.failed);
	return err;
}

const struct harness_form google_benchmark_form = { .recognise = recognise, .read_file = read_file };
