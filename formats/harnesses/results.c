#include "formats/harnesses/results.h"

#include <limits.h>

#include "base/text.h"

enum { MOST_FILE_WARNINGS = 5 };

void results_clear(struct results *results)
{
	arena_clear(&results->arena);
	vector_clear(&results->list);
	vector_clear(&results->values);
	names_clear(&results->metrics);
}

void results_begin_file(struct results *results, const char *name)
{
	results->file = name;
	results->file_warnings = results->thinned_lists = 0;
}

void results_end_file(struct results *results)
{
	if (results->thinned_lists)
		builder_warn(results->builder, results->file,
			     "of %zu long list%s of repetitions, %d each are kept, with the same best and median",
			     results->thinned_lists, plural(results->thinned_lists), MOST_REPETITIONS);
	if (results->file_warnings > MOST_FILE_WARNINGS)
		builder_warn(results->builder, results->file, "and %zu more such warnings",
			     results->file_warnings - MOST_FILE_WARNINGS);
}

bool results_count_warning(struct results *results)
{
	return ++results->file_warnings <= MOST_FILE_WARNINGS;
}

void results_warn_of_line(struct results *results, size_t number, const char *line)
{
	results_warn(results, "line %zu (%.100s) was not read: it is cut short, or not laid out as a result", number,
		     line + strspn(line, " \t"));
}

void results_add(struct results *results, const char *name, const char *scope)
{
	/* A long scope may stand for many short lines, so it is not copied for each. */
	const char *last = results->list.count ? results->list.items[results->list.count - 1].scope : NULL;
	vector_push(&results->list, { .name = arena_text(&results->arena, name),
				      .scope = text_equal(scope, last) ? last : arena_text(&results->arena, scope),
				      .file = results->file,
				      .first_value = results->values.count });
}

void results_set_sample(struct results *results, const char *metric, uint32_t sample, double number)
{
	assert(results->list.count);
	vector_push(&results->values,
		    { .metric = (uint32_t)names_add(&results->metrics, metric), .sample = sample, .number = number });
}

void results_set(struct results *results, const char *metric, double number)
{
	results_set_sample(results, metric, 0, number);
}

void results_set_status(struct results *results, enum status_code status)
{
	results_set(results, "execution_status", status);
}

void results_set_counter(struct results *results, const char *name, double number)
{
	/* Under its own name, it would be taken for the test's time, its score, its status or its binary's hash. */
	bool is_taken = metric_name_is_reserved(name) || text_equal(name, EXECUTION_TIME) || text_equal(name, "hash") ||
			text_equal(name, "score") || text_ends_with(name, "_status");
	AUTO_FREE char *renamed = is_taken ? xasprintf("%s_counter", name) : NULL;
	results_set(results, renamed ?: name, number);
}

/* Gives namesakes from different scopes names of their own. */
static void tell_namesakes_apart(struct results *results)
{
	AUTO_NAMES names = { 0 };
	AUTO_VECTOR VECTOR(struct namesakes {
		const char *scope;
		bool differ;
	}) seen = { 0 };
	vector_for_each(result, &results->list) {
		size_t number = result->scope ? names_add(&names, result->name) : SIZE_MAX;
		if (number == seen.count)
			vector_push(&seen, { .scope = result->scope });
		else if (number < seen.count)
			seen.items[number].differ |= !text_equal(seen.items[number].scope, result->scope);
	}
	vector_for_each(result, &results->list) {
		size_t number;
		if (result->scope && names_find(&names, result->name, &number) && number < seen.count &&
		    seen.items[number].differ)
			result->name = arena_printf(&results->arena, "%s (%.200s)", result->name, result->scope);
	}
}

/* Which metrics the tests have from more exact sources: a bit for each test and metric, by the run's numbers. */
struct settled {
	uint8_t *bits;
	size_t tests, metrics;
};

static void settled_clear(struct settled *settled)
{
	free(settled->bits);
}

static struct settled find_settled(const struct builder *builder, bool are_all)
{
	const struct run *run = builder->report->run;
	struct settled settled = { .tests = run->tests.count, .metrics = run->metric_names.list.count };
	settled.bits = xcalloc(settled.tests * settled.metrics / CHAR_BIT + 1, 1);
	for (size_t test = 0; test < settled.tests; test++)
		if (are_all || builder->progress.items[test].in_lnt_report)
			vector_for_each(value, &run->tests.items[test].measurements)
				setbit(settled.bits, test * settled.metrics + value->metric);
	return settled;
}

static bool is_settled(const struct settled *settled, const struct run *run, size_t test, const char *metric)
{
	size_t number;
	return test < settled->tests && names_find(&run->metric_names, metric, &number) && number < settled->metrics &&
	       isset(settled->bits, test * settled->metrics + number);
}

static struct error *join_result(struct results *results, size_t index, const struct settled *settled, bool *repeats)
{
	struct builder *builder = results->builder;
	const struct result *result = &results->list.items[index];
	size_t test, end = index + 1 < results->list.count ? result[1].first_value : results->values.count;
	TRY(builder_test(builder, result->name, &test));
	uint32_t first = builder->progress.items[test].samples;
	for (size_t at = result->first_value; at < end; at++) {
		const struct result_value *value = &results->values.items[at];
		const char *metric = results->metrics.list.items[value->metric];
		if (is_settled(settled, builder->report->run, test, metric))
			*repeats = true;
		else
			TRY(builder_add(builder, test, metric, first + value->sample,
					&(struct value){ .kind = VALUE_NUMBER, .number = value->number }));
	}
	return NULL;
}

struct error *results_join_run(struct results *results, bool are_less_exact)
{
	if (!results->list.count)
		return NULL;
	__attribute__((cleanup(settled_clear))) struct settled settled = find_settled(results->builder, are_less_exact);
	AUTO_NAMES told = { 0 };
	tell_namesakes_apart(results);
	for (size_t i = 0; i < results->list.count; i++) {
		const struct result *result = &results->list.items[i];
		bool repeats = false;
		struct error *err = join_result(results, i, &settled, &repeats);
		TRY(result->file ? error_wrap(err, "%s", result->file) : err);
		size_t count = told.list.count;
		if (repeats && names_add(&told, result->file ?: "") == count)
			builder_warn(results->builder, result->file,
				     "what it repeats of another file, such as of the test %.200s, was not read again",
				     result->name);
	}
	results->list.count = results->values.count = 0;
	return NULL;
}
