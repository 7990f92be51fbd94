#include "views/run_table.h"

#include <assert.h>

#include "model/branch.h"
#include "model/status.h"
#include "model/value.h"

enum { MOST_METRIC_COLUMNS = 6 };

struct columns VECTOR_OF(size_t);

/* The first few metrics that hold numbers other than zero. */
static struct columns choose_columns(const struct run *run)
{
	AUTO_FREE bool *used = xcalloc(run->metric_names.list.count, sizeof *used);
	vector_for_each(test, &run->tests)
		vector_for_each(value, &test->measurements)
			used[value->metric] |= !value->text && value->number != 0;
	struct columns columns = { 0 };
	for (size_t metric = 0; metric < run->metric_names.list.count && columns.count < MOST_METRIC_COLUMNS; metric++)
		if (used[metric])
			vector_push(&columns, metric);
	return columns;
}

/* JSON has no infinities, and whoever looks for a bad sample needs to see them. */
static json_t *number_json(double number)
{
	return isinf(number) ? json_text(number > 0 ? "inf" : "-inf") : json_number(number);
}

/* The test's value of the metric or, of a status, the first sample that failed, if any did. NULL without samples. */
static json_t *value_json(const struct suite *suite, const struct test_result *test, size_t position)
{
	assert(position < suite->metrics.count);
	const struct suite_metric *metric = &suite->metrics.items[position];
	AUTO_VECTOR VECTOR(double) samples = { 0 };
	vector_for_each(measurement, &test->measurements) {
		if (measurement->metric != position)
			continue;
		if (status_is_failure(suite, metric, measurement->number, NULL))
			return number_json(measurement->number);
		vector_push(&samples, measurement->number);
	}
	if (!samples.count)
		return NULL;
	if (metric->type == METRIC_STATUS)
		return number_json(samples.items[0]);
	return number_json(
		value_of_samples(samples.items, samples.count, metric->bigger_is_better, metric->use_median));
}

static json_t *samples_json(const struct run *run, const struct test_result *test)
{
	json_t *object = json_object();
	vector_for_each(value, &test->measurements) {
		const char *metric = run->metric_names.list.items[value->metric];
		if (!json_object_get(object, metric))
			json_put(object, metric, json_array());
		json_push(json_object_get(object, metric),
			  value->text ? json_text(value->text) : number_json(value->number));
	}
	return object;
}

static json_t *profile_json(const struct stored_profile *stored)
{
	if (!stored)
		return json_null();
	json_t *object = json_pack("{sI so}", "run", (json_int_t)stored->run, "error", json_text(stored->error));
	const struct profile *profile = stored->profile;
	if (!profile || !profile->events.count)
		return object;
	struct cost unresolved = { 0 }, total = profile->events.items[0].total;
	vector_for_each(row, &profile->unresolved)
		cost_add(&unresolved, row->costs[0]);
	json_put(object, "unresolved_percent", json_number(cost_percent(unresolved, total)));
	json_put(object, "incomplete", json_boolean(profile->incomplete));
	if (profile->symbols.count) {
		json_put(object, "hottest", json_text(profile->symbols.items->name));
		json_put(object, "hottest_percent", json_number(cost_percent(profile->symbols.items->costs[0], total)));
	}
	return object;
}

static json_t *test_json(const struct run_detail *detail, const struct test_result *test, struct columns columns)
{
	const struct run *run = detail->run;
	json_t *values = json_object();
	vector_for_each(metric, &columns) {
		json_t *value = value_json(detail->suite, test, *metric);
		if (value)
			json_put(values, run->metric_names.list.items[*metric], value);
	}
	return json_pack("{so so so so*}", "name", json_text(test->name), "values", values, "profile",
			 profile_json(stored_profiles_find(detail->profiles, test->name)), "samples",
			 run->tests.count == 1 ? samples_json(run, test) : NULL);
}

json_t *run_table_json(const struct run_detail *detail)
{
	const struct run *run = detail->run;
	AUTO_VECTOR struct columns columns = choose_columns(run);
	AUTO_FREE char *name = run_name(run->machine, run->branch, run->order);
	json_t *metrics = json_array(), *tests = json_array();
	vector_for_each(metric, &columns)
		json_push(metrics, json_text(run->metric_names.list.items[*metric]));
	vector_for_each(test, &run->tests)
		json_push(tests, test_json(detail, test, columns));
	return json_pack("{so so so so}", "run", run_summary_json(detail->summary->runs.items), "name", json_text(name),
			 "metrics", metrics, "tests", tests);
}
