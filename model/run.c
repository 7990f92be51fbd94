#include "model/run.h"

#include <math.h>

struct run *run_new(void)
{
	struct run *run = NEW(struct run);
	run->machine_fields = json_object();
	run->fields = json_object();
	return run;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	vector_for_each(test, &run->tests)
		vector_clear(&test->measurements);
	vector_clear(&run->tests);
	names_clear(&run->test_names);
	names_clear(&run->metric_names);
	json_decref(run->machine_fields);
	json_decref(run->fields);
	arena_clear(&run->arena);
	free(run);
}

struct test_result *run_test(struct run *run, const char *name)
{
	size_t number = names_add(&run->test_names, name);
	if (number == run->tests.count)
		vector_add(&run->tests)->name = run->test_names.list.items[number];
	return &run->tests.items[number];
}

static int compare_by_sample(const void *a, const void *b)
{
	const struct measurement *first = a, *second = b;
	return COMPARE(first->sample, second->sample) ?: COMPARE(first->metric, second->metric);
}

void test_result_sort_by_sample(struct test_result *test)
{
	vector_sort(&test->measurements, compare_by_sample);
}

static int compare_by_metric(const void *a, const void *b)
{
	const struct measurement *first = a, *second = b;
	return COMPARE(first->metric, second->metric) ?: COMPARE(first->sample, second->sample);
}

void test_result_sort_by_metric(struct test_result *test)
{
	vector_sort(&test->measurements, compare_by_metric);
}

struct named_number {
	const char *test, *metric;
	double value;
};

struct named_numbers VECTOR_OF(struct named_number);

static int compare_numbers(const void *left, const void *right)
{
	const struct named_number *a = left, *b = right;
	return strcmp(a->test, b->test) ?: strcmp(a->metric, b->metric) ?: COMPARE(a->value, b->value);
}

/* Leaves out zeros, NaN and the infinities, since an LNT server may not return them as they were sent. */
static struct named_numbers sorted_numbers(const struct run *run)
{
	struct named_numbers numbers = { 0 };
	vector_for_each(test, &run->tests)
		vector_for_each(measurement, &test->measurements)
			if (measurement->number && isfinite(measurement->number))
				vector_push(&numbers, { .test = test->name,
							.metric = run->metric_names.list.items[measurement->metric],
							.value = measurement->number });
	vector_sort(&numbers, compare_numbers);
	return numbers;
}

bool run_same_results(const struct run *a, const struct run *b)
{
	AUTO_VECTOR struct named_numbers first = sorted_numbers(a);
	AUTO_VECTOR struct named_numbers second = sorted_numbers(b);
	bool same = first.count == second.count;
	for (size_t i = 0; same && i < first.count; i++)
		same = compare_numbers(&first.items[i], &second.items[i]) == 0;
	return same;
}
