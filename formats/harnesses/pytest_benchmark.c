/* pytest_benchmark.c: what pytest --benchmark-json and --benchmark-save write. Its times are in seconds. */
#include "formats/harnesses/form.h"

static bool recognise(struct bytes text)
{
	return json_mentions(text, "benchmarks") &&
	       (json_mentions(text, "fullname") || json_mentions(text, "commit_info"));
}

static struct error *read_benchmark(void *context, const struct value *entry)
{
	struct results *results = context;
	const struct value *name = NULL, *stats = NULL, *least = NULL, *extra = value_get(entry, "extra_info");
	TRY(value_need(entry, value_get(entry, "fullname") ? "fullname" : "name", VALUE_TEXT, &name));
	TRY(value_need(entry, "stats", VALUE_OBJECT, &stats));
	results_add(results, name->text, NULL);
	if (value_get(stats, "data")) {
		TRY(read_samples(results, stats, "data", EXECUTION_TIME));
	} else {
		/* The best round is also what stands for a run that has all its rounds. */
		TRY(value_need(stats, "min", VALUE_NUMBER, &least));
		results_set(results, EXECUTION_TIME, least->number);
	}
	if (value_is(extra, VALUE_OBJECT))
		value_for_each(member, extra) if (member->kind == VALUE_NUMBER)
			results_set_counter(results, member->key, member->number);
	return NULL;
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	AUTO_TREE tree = { 0 };
	return json_read_list(content, "benchmarks", &tree, read_benchmark, results);
}

const struct harness_form pytest_benchmark_form = { .recognise = recognise, .read_file = read_file };
