/* runs.c: the runs and samples of LNT's REST API. */
#include "db/runs/runs.h"
#include "base/json_stream.h"
#include "base/text.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "formats/lnt/samples.h"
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
	stream_open(out, "tests", '[');
	samples_write_for_run(run, out);
	stream_close(out, ']');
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

/* *out stays NULL if the suite has no such run. */
static struct error *load_run_if_any(const struct http_request *request, int64_t id, struct run **out)
{
	SCOPED(run_list) found = NULL;
	SCOPED(error) err = find_run(request, id, &found) ?: run_load(request->db, one_run(id), out);
	return error_is(err, ERR_NOT_FOUND) ? NULL : TAKE(err);
}

/* As in LNT, a run that is not there just has no samples. */
static struct error *add_samples(const struct http_request *request, const struct suite *suite, const char *run_id,
				 struct buffer *out)
{
	int64_t id;
	if (!text_to_i64(run_id, &id))
		return error_new(ERR_INPUT, "runid: '%s' is not a number", run_id);
	SCOPED(run) run = NULL;
	TRY(load_run_if_any(request, id, &run));
	if (run)
		samples_write_for_list(suite, run, out);
	return NULL;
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
	vector_for_each(id, &ids.list)
		TRY(add_samples(request, suite, *id, out));
	stream_close(out, ']');
	stream_close(out, '}');
	return NULL;
}

static struct error *show_sample(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	int64_t id, test_id;
	TRY(http_parameter_id(request, "sample", &id));
	SCOPED(run) run = NULL;
	TRY(load_run_if_any(request, id / SAMPLE_IDS_PER_RUN, &run));
	struct sample sample = run ? sample_find(run, id) : (struct sample){ 0 };
	if (!sample.test)
		return error_new(ERR_NOT_FOUND, "the suite %s has no sample with the id %" PRId64, suite->name, id);
	TRY(lnt_test_id(request->db, suite, sample.test->name, &test_id));

	struct buffer *out = lnt_begin_reply(response);
	stream_open(out, "samples", '[');
	sample_write(run, sample, test_id, out);
	stream_close(out, ']');
	stream_close(out, '}');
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
	  .path = LNT_API "/samples/{sample}",
	  .handle = show_sample,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ 0 },
};
