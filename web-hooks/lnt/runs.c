/* runs.c: the runs, samples and graphs of LNT's REST API. */
#include "db/runs/runs.h"
#include "base/json_stream.h"
#include "base/text.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "formats/lnt/report_writer.h"
#include "views/run_list.h"
#include "web-hooks/lnt/lnt.h"

enum { MOST_RUNS_AT_ONCE = 200 };

/* Gives a list of the one run. Ids are shared by all suites, but the run must be in the suite that the path names. */
static struct error *find_run(const struct http_request *request, int64_t id, struct run_list **out)
{
	const struct run_list_query query = { .id = id, .suite = http_parameter(request, "suite") };
	if (id > 0) {
		SCOPED(error) err = run_list_load(request->db, &query, out);
		if (!error_is(err, ERR_NOT_FOUND))
			return TAKE(err);
	}
	return error_new(ERR_NOT_FOUND, "Did not find run %" PRId64, id);
}

static struct error *show_run(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	int64_t id;
	TRY(http_parameter_id(request, "run", &id));
	SCOPED(run_list) found = NULL;
	TRY(find_run(request, id, &found));
	SCOPED(run) run = NULL;
	TRY(run_load(request->db, one_run(id), &run));
	const struct run_summary *summary = found->runs.items;
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(lnt_load_machine(request->db, suite->name, arena_printf(&request->arena, "%" PRId64, summary->machine_id),
			     &machine));

	AUTO_JSON shown = lnt_run_json(suite, run, summary->order_id);
	struct buffer *out = lnt_begin_reply(response);
	lnt_write_machine(&machine, out);
	stream_value(out, "run", shown);
	report_write_samples(suite, run, out);
	stream_close(out, '}');
	return NULL;
}

static struct error *delete_run(struct http_request *request, struct http_response *response)
{
	int64_t id;
	TRY(http_parameter_id(request, "run", &id));
	SCOPED(run_list) found = NULL;
	TRY(find_run(request, id, &found));
	TRY(runs_delete(request->db, &id, 1));
	TRY(cleanup_queue(request->db, CLEANUP_ROWS_AND_FILES));
	http_reply_json(response, json_null());
	return NULL;
}

/* Unlike a run's own reply, this has no nulls, and each sample names its order. */
static void write_samples(const struct suite *suite, struct run *run, int64_t *count, struct buffer *out)
{
	AUTO_FREE char *order = lnt_order_value(suite, run->order, 0);
	const char *order_field = suite->order_fields.items[0];
	vector_for_each(test, &run->tests) {
		test_result_sort_by_sample(test);
		const struct measurement *at = test->measurements.items;
		for (size_t left = test->measurements.count; left > 0;) {
			stream_open(out, NULL, '{');
			stream_integer(out, "id", ++*count);
			stream_integer(out, "run_id", run->id);
			stream_text(out, "name", test->name);
			stream_text(out, order_field, order);
			for (uint32_t sample = at->sample; left > 0 && at->sample == sample; at++, left--) {
				const char *metric = run->metric_names.list.items[at->metric];
				if (at->text)
					stream_text(out, metric, at->text);
				else
					stream_number(out, metric, at->number);
			}
			stream_close(out, '}');
		}
	}
}

static struct error *add_samples(const struct http_request *request, const struct suite *suite, const char *run_id,
				 int64_t *count, struct buffer *out)
{
	int64_t id;
	if (!text_to_i64(run_id, &id))
		return error_new(ERR_INPUT, "runid: '%s' is not a number", run_id);
	SCOPED(run_list) found = NULL;
	SCOPED(run) run = NULL;
	SCOPED(error) err = find_run(request, id, &found) ?: run_load(request->db, one_run(id), &run);
	if (!err)
		write_samples(suite, run, count, out);
	/* As in LNT, a run that is not there just has no samples. */
	return error_is(err, ERR_NOT_FOUND) ? NULL : TAKE(err);
}

static struct error *list_samples(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	AUTO_NAMES ids = { 0 };
	vector_for_each(field, &request->query)
		if (strcmp(field->name, "runid") == 0)
			names_add(&ids, field->value);
	if (ids.list.count == 0 || ids.list.count > MOST_RUNS_AT_ONCE)
		return error_new(ERR_INPUT, "runid: give 1 to %d, as in samples?runid=1&runid=2", MOST_RUNS_AT_ONCE);

	struct buffer *out = lnt_begin_reply(response);
	stream_open(out, "samples", '[');
	int64_t count = 0;
	vector_for_each(id, &ids.list)
		TRY(add_samples(request, suite, *id, &count, out));
	stream_close(out, ']');
	stream_close(out, '}');
	return NULL;
}

static struct error *read_graph_query(const struct http_request *request, const struct suite *suite,
				      struct lnt_graph_query *query)
{
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(lnt_load_machine(request->db, suite->name, http_parameter(request, "machine"), &machine));
	query->machine = machine.id;
	TRY(http_parameter_id(request, "test", &query->test));
	int64_t field;
	TRY(http_parameter_id(request, "field", &field));
	if (field < 0 || (uint64_t)field >= suite->metrics.count)
		return error_new(ERR_NOT_FOUND, "field: the suite %s has no field %" PRId64, suite->name, field);
	query->metric = &suite->metrics.items[field];
	return http_query_integer(request, "limit", 0, INT64_MAX, &query->limit);
}

static struct error *show_graph(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	struct lnt_graph_query query = { 0 };
	TRY(read_graph_query(request, suite, &query));
	SCOPED(lnt_graph) graph = NULL;
	TRY(lnt_graph_load(request->db, suite, &query, &graph));
	response->content_type = HTTP_JSON;
	lnt_graph_write(graph, &response->body);
	buffer_add_byte(&response->body, '\n');
	return NULL;
}

const struct http_route lnt_run_routes[] = {
	{ .method = "GET",
	  .path = LNT_API "/runs/{run}",
	  .handle = show_run,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "DELETE",
	  .path = LNT_API "/runs/{run}",
	  .handle = delete_run,
	  .scope = SCOPE_ADMIN,
	  .write_error = lnt_write_error },
	{ .method = "GET",
	  .path = LNT_API "/samples",
	  .handle = list_samples,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "GET",
	  .path = LNT_API "/graph/{machine}/{test}/{field}",
	  .handle = show_graph,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ 0 },
};
