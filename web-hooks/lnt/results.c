#include "web-hooks/lnt/results.h"

#include "base/json_stream.h"
#include "base/text.h"
#include "db/analysis/run_outline.h"
#include "db/suites.h"
#include "formats/report/report.h"
#include "model/status.h"
#include "server/lanes.h"
#include "views/comparison/comparison.h"

/* Results without a comparison are written in the server's own process, so their size is limited. */
enum { MOST_UNCOMPARED_BYTES = 32 << 20 };

/* The previous run, and what has changed since. Zeroed if there is none. */
struct previous {
	struct run *run;
	struct comparison *findings;
	struct names test_names; /* Numbered as the findings' tests are. */
};

static void previous_clear(struct previous *previous)
{
	run_free(previous->run);
	comparison_free(previous->findings);
	names_clear(&previous->test_names);
}

static struct error *previous_load(struct db *db, const char *suite, int64_t after, struct previous *previous)
{
	struct comparison_query query = { .after = one_run(after), .options.detail = COMPARISON_FINDINGS };
	TRY(comparison_previous_run(db, after, &query.before));
	if (!query.before.id)
		return NULL;
	TRY(comparison_load(db, &query, &previous->findings));
	vector_for_each(test, &previous->findings->tests)
		names_add(&previous->test_names, test->name);
	return run_outline_load(db, suite, query.before, &previous->run);
}

/* A test of the submitted run, with all that its lines share. */
struct listed_test {
	const char *name;
	struct tested {
		const struct test_result *result; /* NULL if the run lacks it. */
		bool failed;			  /* In any metric. */
	} in[SIDES];
	const struct test_comparison *findings; /* Or NULL. */
};

struct listing {
	const struct suite *suite;
	const struct run *runs[SIDES]; /* The earlier one may be NULL. */
	VECTOR(struct listed_test) tests;
};

static struct tested find_test(const struct listing *listing, enum side side, const char *name)
{
	const struct run *run = listing->runs[side];
	size_t index;
	if (!run || !names_find(&run->test_names, name, &index))
		return (struct tested){ 0 };
	const struct test_result *result = &run->tests.items[index];
	return (struct tested){ .result = result, .failed = test_result_failed(listing->suite, run, result, NULL) };
}

struct outcome {
	bool measured, failed;
};

/* `number` is the metric's in that side's run. */
static struct outcome outcome_of(const struct listing *listing, const struct listed_test *test, enum side side,
				 const struct suite_metric *metric, size_t number)
{
	const struct test_result *result = test->in[side].result;
	struct outcome outcome = { .failed = test->in[side].failed &&
					     test_result_failed(listing->suite, listing->runs[side], result, metric) };
	for (size_t i = 0; result && i < result->measurements.count && !outcome.measured; i++)
		outcome.measured = result->measurements.items[i].metric == number;
	return outcome;
}

static const char *test_status(struct outcome before, struct outcome after)
{
	if (after.failed)
		return before.failed ? "UNCHANGED_FAIL" : "REGRESSED";
	return before.failed ? "IMPROVED" : "UNCHANGED_PASS";
}

/* Builders fail on what is listed as regressed, and the protocol cannot say that a regression fails no gate. */
static enum verdict verdict_on(const struct test_comparison *findings, const char *metric_name)
{
	if (findings)
		vector_for_each(metric, &findings->metrics)
			if (text_equal(metric->name, metric_name))
				return metric->gates || metric->verdict != VERDICT_REGRESSED ? metric->verdict
											     : VERDICT_UNCHANGED;
	return VERDICT_UNCHANGED;
}

static const char *performance_status(struct outcome before, struct outcome after, enum verdict verdict)
{
	if (!before.measured || !after.measured)
		return NULL;
	if (after.failed)
		return "UNCHANGED_FAIL";
	if (before.failed || verdict == VERDICT_UNCHANGED)
		return "UNCHANGED_PASS";
	return verdict == VERDICT_REGRESSED ? "REGRESSED" : "IMPROVED";
}

static void write_metric(const struct listing *listing, const struct suite_metric *metric, struct buffer *out)
{
	size_t numbers[SIDES];
	for (enum side side = BEFORE; side < SIDES; side++)
		if (!listing->runs[side] ||
		    !names_find(&listing->runs[side]->metric_names, metric->name, &numbers[side]))
			numbers[side] = SIZE_MAX;
	AUTO_BUFFER name = { 0 };
	vector_for_each(test, &listing->tests) {
		struct outcome before = outcome_of(listing, test, BEFORE, metric, numbers[BEFORE]),
			       after = outcome_of(listing, test, AFTER, metric, numbers[AFTER]);
		enum verdict verdict = verdict_on(test->findings, metric->name);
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

/* Runs from other doors may have added hundreds of metrics, which would each take a line for every test. */
static bool is_listed(const struct suite_metric *metric, const struct run *run)
{
	return metric->type == METRIC_REAL &&
	       (metric->watch == WATCH_YES || names_find(&run->metric_names, metric->name, NULL));
}

/* Appends the items of "results". */
static void write_metrics(const struct suite *suite, const struct run *run, const struct previous *previous,
			  struct buffer *out)
{
	struct listing listing = { .suite = suite, .runs = { [BEFORE] = previous->run, [AFTER] = run } };
	vector_for_each(test, &run->tests) {
		struct listed_test *listed = vector_add(&listing.tests);
		listed->name = test->name;
		for (enum side side = BEFORE; side < SIDES; side++)
			listed->in[side] = find_test(&listing, side, test->name);
		size_t number;
		if (previous->findings && names_find(&previous->test_names, test->name, &number))
			listed->findings = &previous->findings->tests.items[number];
	}
	vector_for_each(metric, &suite->metrics)
		if (is_listed(metric, run))
			write_metric(&listing, metric, out);
	vector_clear(&listing.tests);
}

/* Runs in a read process. The body is the submitted run, packed, which saves loading it from the database. */
static struct error *compare_with_previous(struct http_request *request, struct http_response *response)
{
	int64_t id;
	__attribute__((cleanup(previous_clear))) struct previous previous = { 0 };
	SCOPED(report) report = NULL;
	SCOPED(suite) suite = NULL;
	TRY(http_parameter_id(request, "run", &id));
	TRY(report_unpack(request->body, &report));
	TRY(previous_load(request->db, report->run->suite, id, &previous));
	TRY(suite_load(request->db, report->run->suite, &suite));
	write_metrics(suite, report->run, &previous, &response->body);
	return NULL;
}

static struct error *write_compared(const struct run *run, struct buffer *out)
{
	AUTO_BUFFER packed = { 0 };
	report_pack(&(struct report){ .run = (struct run *)run }, &packed);
	struct http_request request = { .scope = SCOPE_READ, .body = buffer_bytes(&packed) };
	struct http_response response = { 0 };
	vector_push(&request.parameters, { .name = "run", .value = arena_printf(&request.arena, "%" PRId64, run->id) });
	struct error *err = lane_read(LANE_COMPARISONS, compare_with_previous, &request, &response);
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
		if (is_listed(metric, run))
			size += test_names + (uint64_t)run->tests.count *
						     (strlen(metric->name) + strlen("['.','UNCHANGED_PASS',null],"));
	return size;
}

/* Without a comparison, the client still learns which tests failed. */
static struct error *write_uncompared(struct db *db, const struct run *run, struct buffer *out)
{
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, run->suite, &suite));
	if (size_of_results(suite, run) > MOST_UNCOMPARED_BYTES)
		return error_new(ERR_LIMIT, "they are longer than the limit of %d MiB", MOST_UNCOMPARED_BYTES >> 20);
	write_metrics(suite, run, &(struct previous){ 0 }, out);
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
