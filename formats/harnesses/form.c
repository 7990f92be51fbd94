#include "formats/harnesses/form.h"

#include <math.h>

#include "base/text.h"

enum { SEARCHED_BYTES = 64 << 10, MOST_KEPT_BYTES = 16 << 20, MOST_ENTRY_VALUES = 10000000 };

struct error *read_each_file(struct results *results, struct harness_files files, file_reader *read, void *context)
{
	vector_for_each(file, &files) {
		results_begin_file(results, file->name);
		struct error *err = read(results, file->content, context);
		TRY(file->name ? error_wrap(err, "%s", file->name) : err);
		results_end_file(results);
	}
	return NULL;
}

bool json_mentions(struct bytes text, const char *key)
{
	AUTO_FREE char *quoted = xasprintf("\"%s\"", key);
	text.size = MIN(text.size, (size_t)SEARCHED_BYTES);
	return is_json_object(text) && bytes_contain(text, quoted);
}

struct error *json_read_list(struct bytes text, const char *key, struct tree *tree, entry_visitor *visit, void *context)
{
	const struct value *list;
	tree->list_key = key;
	tree->most_entry_values = MOST_ENTRY_VALUES;
	TRY(tree_read(text, MOST_KEPT_BYTES, tree));
	TRY(value_need(tree->root, key, VALUE_LIST, &list));
	return tree_visit_entries(tree, visit, context);
}

const char *value_text_at(const struct value *object, const char *key)
{
	const struct value *value = value_get(object, key);
	return value_is(value, VALUE_TEXT) ? value->text : NULL;
}

double value_number_at(const struct value *object, const char *key)
{
	const struct value *value = value_get(object, key);
	return value_is(value, VALUE_NUMBER) ? value->number : NAN;
}

struct error *value_need_numbers(const struct value *object, const char *key, const struct value **out)
{
	TRY(value_need(object, key, VALUE_LIST, out));
	value_for_each(item, *out) if (item->kind !=
				       VALUE_NUMBER) return error_new(ERR_INPUT, "'%s' must be a list of numbers", key);
	return NULL;
}

double units_per_second(const char *unit)
{
	static const struct {
		const char *unit;
		double count;
	} units[] = { { "ps", 1e12 }, { "ns", 1e9 },   { "us", 1e6 }, { "µs", 1e6 },
		      { "ms", 1e3 },  { "msec", 1e3 }, { "s", 1 } };
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (text_equal(unit, units[i].unit))
			return units[i].count;
	return 0;
}

struct repetition {
	double number;
	size_t index;
};

/* NaN comes last. */
static int compare_numbers(const void *left, const void *right)
{
	const struct repetition *a = left, *b = right;
	return COMPARE(!!isnan(a->number), !!isnan(b->number)) ?: COMPARE(a->number, b->number) ?: COMPARE(a->index, b->index);
}

static int compare_indexes(const void *a, const void *b)
{
	return COMPARE(((const struct repetition *)a)->index, ((const struct repetition *)b)->index);
}

struct error *read_samples(struct results *results, const struct value *object, const char *key, const char *metric)
{
	const struct value *list = NULL;
	AUTO_VECTOR VECTOR(struct repetition) all = { 0 };
	TRY(value_need_numbers(object, key, &list));
	value_for_each(item, list) vector_push(&all, { .number = item->number, .index = all.count });
	if (all.count > MOST_REPETITIONS) {
		vector_sort(&all, compare_numbers);
		/* The slowest of a million would be taken for one in a thousand, so the last is half a step before it.
		 */
		size_t last = all.count - 1, steps = MOST_REPETITIONS - 1;
		for (uint64_t i = 0; i <= steps; i++)
			all.items[i] = all.items[MIN(i * last / steps, last - last / steps / 2)];
		all.count = MOST_REPETITIONS;
		vector_sort(&all, compare_indexes);
		results->thinned_lists++;
	}
	for (uint32_t sample = 0; sample < all.count; sample++)
		results_set_sample(results, metric, sample, all.items[sample].number);
	return NULL;
}
