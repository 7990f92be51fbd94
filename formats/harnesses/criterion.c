/* criterion.c: the samples of Rust's criterion, from its folder target/criterion or from cargo-criterion's messages. */
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/harnesses/console.h"
#include "formats/harnesses/form.h"

/* What one iteration gets through. NaN where the benchmark does not say. */
struct work {
	double bytes, items;
};

/* Each sample is the total of many iterations. */
static struct error *read_totals(struct results *results, const struct value *object, const char *counts_key,
				 const char *totals_key, const char *unit, struct work work)
{
	const struct value *counts = NULL, *totals = NULL;
	TRY(value_need_numbers(object, counts_key, &counts));
	TRY(value_need_numbers(object, totals_key, &totals));
	if (counts->count != totals->count)
		return error_new(ERR_INPUT, "'%s' and '%s' differ in length", counts_key, totals_key);
	double per_second = units_per_second(unit);
	AUTO_FREE char *other_metric = xasprintf("%.40s/iter", unit);
	const struct value *count = counts->first;
	uint32_t sample = 0;
	for (const struct value *total = totals->first; total; total = total->next, count = count->next, sample++) {
		double each = total->number / count->number / (per_second ?: 1);
		results_set_sample(results, per_second ? EXECUTION_TIME : other_metric, sample, each);
		if (per_second && !isnan(work.bytes))
			results_set_sample(results, "bytes_per_second", sample, work.bytes / each);
		if (per_second && !isnan(work.items))
			results_set_sample(results, "items_per_second", sample, work.items / each);
	}
	return NULL;
}

static bool is_description(struct bytes text)
{
	return json_mentions(text, "group_id") && json_mentions(text, "full_id") &&
	       json_mentions(text, "directory_name");
}

static bool recognise_file(struct bytes text)
{
	return is_description(text) || (json_mentions(text, "iters") && json_mentions(text, "sampling_mode"));
}

/* The benchmark.json files, by their folders. */
struct descriptions {
	struct names folders;
	VECTOR(struct description {
		const char *file, *name;
		struct work work;
		bool has_samples;
	}) list;
};

static void descriptions_clear(struct descriptions *descriptions)
{
	names_clear(&descriptions->folders);
	vector_clear(&descriptions->list);
}

static struct work work_of(const struct value *throughput)
{
	const struct value *both = value_get(throughput, "ElementsAndBytes");
	/* fmax() picks the one that is not NaN. */
	double bytes = fmax(value_number_at(throughput, "Bytes"), value_number_at(throughput, "BytesDecimal"));
	return (struct work){
		.bytes = fmax(fmax(bytes, value_number_at(throughput, "Bits") / 8), value_number_at(both, "bytes")),
		.items = fmax(value_number_at(throughput, "Elements"), value_number_at(both, "elements"))
	};
}

static struct error *read_description(struct results *results, struct bytes content, void *context)
{
	struct descriptions *descriptions = context;
	AUTO_TREE tree = { 0 };
	AUTO_FREE char *folder = path_folder(results->file ?: "");
	const struct value *name = NULL;
	if (!is_description(content))
		return NULL;
	TRY(tree_read(content, SIZE_MAX, &tree));
	TRY(value_need(tree.root, "full_id", VALUE_TEXT, &name));
	if (names_add(&descriptions->folders, folder) < descriptions->list.count)
		return error_new(ERR_INPUT, "another of criterion's benchmarks is in the same folder");
	vector_push(&descriptions->list, { .file = results->file,
					   .name = arena_text(&results->arena, name->text),
					   .work = work_of(value_get(tree.root, "throughput")) });
	return NULL;
}

static struct error *read_sample_file(struct results *results, struct bytes content, void *context)
{
	struct descriptions *descriptions = context;
	AUTO_TREE tree = { 0 };
	AUTO_FREE char *folder = path_folder(results->file ?: "");
	size_t number;
	if (is_description(content))
		return NULL;
	if (!names_find(&descriptions->folders, folder, &number)) {
		results_warn(
			results,
			"it was not read: criterion's samples need the benchmark.json beside them, so give the folder");
		return NULL;
	}
	assert(number < descriptions->list.count);
	struct description *description = &descriptions->list.items[number];
	description->has_samples = true;
	TRY(tree_read(content, SIZE_MAX, &tree));
	results_add(results, description->name, NULL);
	return read_totals(results, tree.root, "iters", "times", "ns", description->work);
}

static struct error *read_files(struct results *results, struct harness_files files)
{
	__attribute__((cleanup(descriptions_clear))) struct descriptions descriptions = { 0 };
	TRY(read_each_file(results, files, read_description, &descriptions));
	TRY(read_each_file(results, files, read_sample_file, &descriptions));
	vector_for_each(description, &descriptions.list)
		if (!description->has_samples)
			builder_warn(results->builder, description->file, "%.200s has no sample.json beside it",
				     description->name);
	return NULL;
}

const struct harness_form criterion_files_form = { .recognise = recognise_file, .read_together = read_files };

#define COMPLETE "\"benchmark-complete\""

static bool is_message(UNUSED struct console *console, const char *line)
{
	return text_after(line, "{\"") && strstr(line, COMPLETE);
}

static bool recognise_messages(struct bytes text)
{
	return console_has_line(text, COMPLETE, is_message);
}

static struct error *read_message(struct results *results, const char *line)
{
	AUTO_TREE tree = { 0 };
	const struct value *name = NULL, *unit = NULL;
	TRY(tree_read(bytes_of_text(line), SIZE_MAX, &tree));
	TRY(value_need(tree.root, "id", VALUE_TEXT, &name));
	TRY(value_need(tree.root, "unit", VALUE_TEXT, &unit));
	const struct value *throughputs = value_get(tree.root, "throughput");
	struct work work = { NAN, NAN };
	if (value_is(throughputs, VALUE_LIST))
		value_for_each(throughput, throughputs)
		{
			bool is_bytes = text_equal(value_text_at(throughput, "unit"), "bytes");
			*(is_bytes ? &work.bytes : &work.items) = value_number_at(throughput, "per_iteration");
		}
	results_add(results, name->text, NULL);
	return read_totals(results, tree.root, "iteration_count", "measured_values", unit->text, work);
}

static struct error *read_messages(struct results *results, struct bytes content, UNUSED void *context)
{
	AUTO_CONSOLE console = console_over(content);
	for (const char *line; (line = console_next(&console));)
		if (is_message(&console, line))
			TRY(error_wrap(read_message(results, line), "line %zu", console.number));
	return NULL;
}

const struct harness_form criterion_messages_form = { .recognise = recognise_messages, .read_file = read_messages };
