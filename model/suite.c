/* suite.c: suites in memory, and checking a run against one. */
#include "model/suite.h"

#include <assert.h>

#include "base/text.h"

static const char *const type_names[] = { [METRIC_REAL] = "Real", [METRIC_STATUS] = "Status", [METRIC_HASH] = "Hash" };
static const char *const watch_names[] = {
	[WATCH_YES] = "yes", [WATCH_NO] = "no", [WATCH_FALLBACK] = "fallback", [WATCH_UNDECIDED] = "undecided"
};

struct suite *suite_new(const char *name)
{
	struct suite *suite = NEW(struct suite);
	suite->name = arena_text(&suite->arena, name);
	return suite;
}

void suite_free(struct suite *suite)
{
	if (!suite)
		return;
	vector_clear(&suite->metrics);
	vector_clear(&suite->order_fields);
	vector_clear(&suite->run_fields);
	vector_clear(&suite->machine_fields);
	arena_clear(&suite->arena);
	free(suite);
}

const struct suite_metric *suite_find_metric(const struct suite *suite, const char *name)
{
	vector_for_each(metric, &suite->metrics)
		if (text_equal(metric->name, name))
			return metric;
	return NULL;
}

const char *metric_type_name(enum metric_type type)
{
	return type_names[type];
}

bool metric_type_parse(const char *name, enum metric_type *out)
{
	size_t index;
	if (!text_find(name, type_names, COUNT_OF(type_names), &index))
		return false;
	*out = (enum metric_type)index;
	return true;
}

const char *metric_watch_name(enum metric_watch watch)
{
	return watch_names[watch];
}

bool metric_watch_parse(const char *name, enum metric_watch *out)
{
	size_t index = *out;
	bool found = name && text_find(name, watch_names, COUNT_OF(watch_names), &index);
	*out = (enum metric_watch)index;
	return found;
}

bool metric_name_is_reserved(const char *name)
{
	return text_equal(name, "name") || text_equal(name, "id") || text_equal(name, "profile") ||
	       text_ends_with(name, "_id");
}

bool measurement_spells_number(const struct measurement *value, double *number)
{
	char *end;
	*number = strtod(value->text, &end);
	return end != value->text && !end[strspn(end, " \t\r\n")];
}

static struct error *conform_value(const struct suite_metric *metric, struct run *run, struct measurement *value)
{
	if (metric->type == METRIC_HASH) {
		value->text = value->text ?: arena_printf(&run->arena, "%.17g", value->number);
		value->number = 0;
		return NULL;
	}
	if (!value->text)
		return NULL;
	if (!measurement_spells_number(value, &value->number))
		return error_new(ERR_INPUT, "%s: '%.100s' is not a number", metric->name, value->text);
	value->text = NULL;
	return NULL;
}

static void take_order(const struct suite *suite, struct run *run)
{
	AUTO_BUFFER order = { 0 };
	size_t given = 0;
	vector_for_each(field, &suite->order_fields) {
		const json_t *value = json_object_get(run->fields, *field);
		buffer_add_text(&order, field == suite->order_fields.items ? "" : ORDER_SEPARATOR);
		if (json_is_integer(value))
			json_write(value, &order);
		else
			buffer_add_text(&order, json_string_value(value) ?: "");
		given += json_is_integer(value) || json_string_length(value) > 0;
	}
	if (!run->order && given && given == suite->order_fields.count)
		run->order = arena_text(&run->arena, buffer_text(&order));
	if (run->order && suite->order_fields.count == 1)
		json_object_del(run->fields, suite->order_fields.items[0]);
}

struct error *suite_conform(const struct suite *suite, struct run *run)
{
	AUTO_VECTOR VECTOR(const struct suite_metric *) metrics = { 0 };
	vector_for_each(name, &run->metric_names.list)
		vector_push(&metrics, suite_find_metric(suite, *name));
	vector_for_each(test, &run->tests) {
		vector_for_each(value, &test->measurements) {
			assert(value->metric < metrics.count);
			if (!metrics.items[value->metric])
				return error_new(ERR_INPUT, "test %s: the suite %s has no metric %s", test->name,
						 suite->name, run->metric_names.list.items[value->metric]);
			TRY(error_wrap(conform_value(metrics.items[value->metric], run, value), "test %s", test->name));
		}
	}
	take_order(suite, run);
	return NULL;
}
