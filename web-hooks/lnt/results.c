#include "web-hooks/lnt/results.h"

#include "base/json_stream.h"
#include "base/text.h"
#include "db/runs.h"
#include "db/suites.h"
#include "formats/report/report.h"
#include "model/status.h"
#include "server/lanes.h"
#include "views/comparison.h"
#include "web-hooks/lnt/lnt.h"

/* For results that are listed in the server's own memory. */
enum { MOST_UNCOMPARED_BYTES = 32 << 20 };

/* The run before, and what changed since. All NULL without one. */
struct past {
	struct run *run;
	json_t *findings; /* The comparison's tests, by name. */
};

static void past_clear(struct past *past)
{
	run_free(past->run);
	json_decref(past->findings);
}

static struct error *past_load(struct db *db, int64_t after, struct past *past)
{
	struct comparison_query query = { .after = after, .detail = COMPARISON_FINDINGS };
	TRY(comparison_previous_run(db, after, &query.before));
	if (!query.before)
		return NULL;
	AUTO_JSON comparison = NULL;
	TRY(comparison_load(db, &query, &comparison));
	const json_t *tests = json_object_get(comparison, "tests");
	past->findings = json_object();
	for (size_t i = 0; i < json_array_size(tests); i++)
		json_object_set(past->findings, json_get_text(json_array_get(tests, i), "name"),
				json_array_get(tests, i));
	return run_load(db, query.before, &past->run);
}

struct outcome {
	bool measured, failed;
};

static struct outcome outcome_of(const struct suite *suite, const struct run *run, const char *test,
				 const struct suite_metric *metric)
{
	struct outcome outcome = { 0 };
	size_t index, number;
	if (!run || !names_find(&run->test_names, test, &index))
		return outcome;
	outcome.failed = test_result_failed(suite, run, &run->tests.items[index], metric);
	if (names_find(&run->metric_names, metric->name, &number))
		vector_for_each(measurement, &run->tests.items[index].measurements)
			outcome.measured |= measurement->metric == number;
	return outcome;
}

static const char *test_status(struct outcome before, struct outcome after)
{
	if (after.failed)
		return before.failed ? "UNCHANGED_FAIL" : "REGRESSED";
	return before.failed ? "IMPROVED" : "UNCHANGED_PASS";
}

static const char *verdict_on(const json_t *finding, const char *metric)
{
	const json_t *metrics = json_object_get(finding, "metrics");
	for (size_t i = 0; i < json_array_size(metrics); i++)
		if (text_equal(json_get_text(json_array_get(metrics, i), "name"), metric))
			return json_get_text(json_array_get(metrics, i), "verdict");
	return NULL;
}

static const char *performance_status(struct outcome before, struct outcome after, const char *verdict)
{
	if (!before.measured || !after.measured)
		return NULL;
	if (after.failed)
		return "UNCHANGED_FAIL";
	if (!before.failed && text_equal(verdict, "regressed"))
		return "REGRESSED";
	return !before.failed && text_equal(verdict, "improved") ? "IMPROVED" : "UNCHANGED_PASS";
}

static void write_metric(const struct suite *suite, const struct suite_metric *metric, const struct run *run,
			 const struct past *past, struct buffer *out)
{
	AUTO_BUFFER name = { 0 };
	vector_for_each(test, &run->tests) {
		struct outcome before = outcome_of(suite, past->run, test->name, metric),
			       after = outcome_of(suite, run, test->name, metric);
		const char *verdict = verdict_on(json_object_get(past->findings, test->name), metric->name);
		name.size = 0;
		buffer_add_text(&name, test->name);
		buffer_add_byte(&name, '.');
		buffer_add_text(&name, metric->name);
		stream_open(out, NULL, '[');
		stream_text(out, NULL, buffer_text(&name));
		stream_text(out, NULL, test_status(before, after));
		stream_text(out, NULL, performance_status(before, after, verdict));
		stream_close(out, ']');
	}
}

/* The items of a list. */
static void write_metrics(const struct suite *suite, const struct run *run, const struct past *past, struct buffer *out)
{
	vector_for_each(metric, &suite->metrics)
		if (metric->type == METRIC_REAL)
			write_metric(suite, metric, run, past, out);
}

/* The body is the stored run, packed: that is quicker than loading it again. */
static struct error *compare_with_past(struct http_request *request, struct http_response *response)
{
	int64_t id;
	__attribute__((cleanup(past_clear))) struct past past = { 0 };
	SCOPED(report) report = NULL;
	SCOPED(suite) suite = NULL;
	TRY(http_parameter_id(request, "run", &id));
	TRY(past_load(request->db, id, &past));
	TRY(report_unpack(request->body, &report));
	TRY(suite_load(request->db, report->run->suite, &suite));
	write_metrics(suite, report->run, &past, &response->body);
	return NULL;
}

static struct error *write_compared(const struct run *run, struct buffer *out)
{
	AUTO_BUFFER packed = { 0 };
	report_pack(&(struct report){ .run = (struct run *)run }, &packed);
	struct http_request request = { .scope = SCOPE_READ, .body = buffer_bytes(&packed) };
	struct http_response response = { 0 };
	vector_push(&request.parameters, { .name = "run", .value = arena_printf(&request.arena, "%" PRId64, run->id) });
	struct error *err = lane_read(LANE_COMPARISONS, compare_with_past, &request, &response);
	buffer_add(out, response.body.data, response.body.size);
	http_response_clear(&response);
	http_request_clear(&request);
	return err;
}

static uint64_t size_of_results(const struct suite *suite, const struct run *run)
{
	uint64_t test_names = 0, size = 0;
	vector_for_each(test, &run->tests)
		test_names += strlen(test->name);
	vector_for_each(metric, &suite->metrics)
		if (metric->type == METRIC_REAL)
			size += test_names + (uint64_t)run->tests.count *
						     (strlen(metric->name) + strlen("['.','UNCHANGED_PASS',null],"));
	return size;
}

/* This still shows the client which tests failed. */
static struct error *write_uncompared(struct db *db, const struct run *run, struct buffer *out)
{
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, run->suite, &suite));
	if (size_of_results(suite, run) > MOST_UNCOMPARED_BYTES)
		return error_new(ERR_LIMIT, "they are longer than the limit of %d MiB", MOST_UNCOMPARED_BYTES >> 20);
	write_metrics(suite, run, &(struct past){ 0 }, out);
	return NULL;
}

struct error *lnt_write_results(struct db *db, const struct run *run, struct buffer *out)
{
	stream_open(out, "test_results", '[');
	stream_open(out, NULL, '{');
	stream_open(out, "pset", '[');
	stream_close(out, ']');
	stream_open(out, "results", '[');
	SCOPED(error) not_compared = write_compared(run, out);
	SCOPED(error) not_listed = not_compared ? write_uncompared(db, run, out) : NULL;
	stream_close(out, ']');
	stream_close(out, '}');
	stream_close(out, ']');
	if (not_listed)
		return error_new(error_kind(not_compared),
				 "%s. The run is stored, but its results are not listed here: %s",
				 error_text(not_compared), error_text(not_listed));
	return TAKE(not_compared);
}
