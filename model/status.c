#include "model/status.h"

#include "base/text.h"

static bool is_failure_code(double value)
{
	return value != STATUS_PASS && value != STATUS_EXPECTED_FAILURE;
}

/* LNT's own suites pair execution_status with execution_time, and mem_status with mem_bytes. */
static bool is_named_after(const struct suite_metric *status, const struct suite_metric *metric)
{
	if (metric->type != METRIC_REAL || !text_ends_with(status->name, "_status"))
		return false;
	size_t stem = strlen(status->name) - strlen("_status");
	if (strncmp(status->name, metric->name, stem) != 0)
		return false;
	const char *ending = metric->name + stem;
	return !*ending || text_equal(ending, "_time") || text_equal(ending, "_bytes");
}

static bool concerns(const struct suite *suite, const struct suite_metric *status, const struct suite_metric *metric)
{
	if (is_named_after(status, metric))
		return true;
	vector_for_each(other, &suite->metrics)
		if (is_named_after(status, other))
			return false;
	return metric->type == METRIC_REAL;
}

bool status_is_failure(const struct suite *suite, const struct suite_metric *status, double value,
		       const struct suite_metric *metric)
{
	return status->type == METRIC_STATUS && is_failure_code(value) && !text_equal(status->name, "hash_status") &&
	       (!metric || concerns(suite, status, metric));
}

bool test_result_failed(const struct suite *suite, const struct run *run, const struct test_result *test,
			const struct suite_metric *metric)
{
	vector_for_each(status, &suite->metrics) {
		size_t number;
		if (status->type != METRIC_STATUS || !names_find(&run->metric_names, status->name, &number))
			continue;
		vector_for_each(measurement, &test->measurements)
			if (measurement->metric == number &&
			    status_is_failure(suite, status, measurement->number, metric))
				return true;
	}
	return false;
}
