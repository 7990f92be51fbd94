/* submit.c: takes a report from `lnt submit`, `lnt runtest --submit` or `lnt admin post-run`. */
#include "base/clock.h"
#include "base/json_stream.h"
#include "base/log.h"
#include "base/net/url.h"
#include "formats/report/report.h"
#include "ingest/ingest.h"
#include "web-hooks/lnt/lnt.h"
#include "web-hooks/lnt/results.h"

/* A script that fills a field from an unset variable sends it empty. */
static const char *option(const struct http_request *request, const char *name)
{
	const char *value = http_query(request, name);
	return value && *value ? value : NULL;
}

static struct error *read_labels(const struct http_request *request, struct run_labels *labels)
{
	int64_t update_machine = 0;
	TRY(http_query_integer(request, "update_machine", INT32_MIN, INT32_MAX, &update_machine));
	*labels = (struct run_labels){
		.suite = http_parameter(request, "suite"),
		.branch = option(request, "branch"),
		/* An empty label is refused, since the patch would otherwise join the history. */
		.try_label = http_query(request, "try"),
		.against = option(request, "against"),
		.merge = option(request, "merge"),
		.select_machine = option(request, "select_machine") ?: (update_machine ? "update" : NULL),
	};
	return run_labels_check(labels);
}

/* The run is committed by now, so that nothing from here on may fail the request. */
static void write_results(struct http_request *request, struct ingest_result *stored, struct buffer *out)
{
	SCOPED(error)
	err = error_wrap(lnt_write_results(request->db, stored->run, out), "comparing with the run before");
	if (err)
		warning_list_add(&stored->warnings, "%s", error_text(err));
	struct strings warnings = stored->warnings.texts;
	AUTO_JSON list = warnings_json(warnings);
	stream_value(out, "warnings", list);
	/* LNT's clients do not show warnings, so the first also goes to the log. */
	if (warnings.count)
		log_fields(
			LOG_LEVEL_WARNING,
			json_pack("{sI sI}", "run", (json_int_t)stored->run_id, "warnings", (json_int_t)warnings.count),
			"%s", warnings.items[0]);
}

/* `field` is what errors call the report. The run's id follows `url_prefix` in the reply's result_url. */
static struct error *store_report(struct http_request *request, const char *field, const char *url_prefix,
				  struct http_response *response, const char **url)
{
	double start = clock_steady();
	struct run_labels labels;
	TRY(read_labels(request, &labels));
	if (request->body_size == 0)
		return error_new(ERR_INPUT, "%s: the report is missing or empty", field);
	AUTO_INGEST_RESULT stored = { 0 };
	TRY(ingest_report(request->context, request->db, request->body_path, field, &labels, request->machines,
			  &stored));
	double committed = clock_steady();

	*url = arena_printf(&request->arena, "%s%s%" PRId64, request->base_url, url_prefix, stored.run_id);
	struct buffer *out = lnt_begin_reply(response);
	stream_bool(out, "success", true);
	stream_bool(out, "committed", true);
	stream_value(out, "error", NULL);
	stream_integer(out, "run_id", stored.run_id);
	stream_text(out, "result_url", *url);
	stream_value(out, "report_to_address", NULL);
	stream_integer(out, "added_machines", stored.added_machines);
	stream_integer(out, "added_runs", stored.added_runs);
	stream_integer(out, "added_tests", stored.added_tests);
	write_results(request, &stored, out);
	stream_ratio(out, "load_time", 0);
	stream_ratio(out, "import_time", committed - start);
	stream_ratio(out, "report_time", clock_steady() - committed);
	stream_ratio(out, "total_time", clock_steady() - start);
	stream_close(out, '}');
	return NULL;
}

static struct error *submit_run(struct http_request *request, struct http_response *response)
{
	const char *url;
	return store_report(request, "input_data", "/runs/", response, &url);
}

/* The client prints the run's URL only for a 301, which it does not follow. */
static struct error *post_run(struct http_request *request, struct http_response *response)
{
	AUTO_FREE char *database = url_escape(http_parameter(request, "database"));
	AUTO_FREE char *suite = url_escape(http_parameter(request, "suite"));
	const char *url;
	TRY(store_report(request, "body", arena_printf(&request->arena, "/api/db_%s/v4/%s/runs/", database, suite),
			 response, &url));
	response->status = 301;
	http_add_header(response, "Location", "%s", url);
	return NULL;
}

static const char *const report_fields[] = { "input_data", "file", NULL };

#define REPORT_ROUTE(pattern, handler, kind)                                                              \
	BRACED(.method = "POST", .path = pattern, .handle = handler, .scope = SCOPE_SUBMIT, .body = kind, \
	       .body_limit = REPORT_MAX_BYTES, .file_fields = report_fields, .for_bots = true,            \
	       .write_error = lnt_write_refusal)

const struct http_route lnt_submit_routes[] = {
	REPORT_ROUTE("/db_{database}/v4/{suite}/submitRun", submit_run, HTTP_BODY_FORM),
	REPORT_ROUTE("/v4/{suite}/submitRun", submit_run, HTTP_BODY_FORM),
	REPORT_ROUTE("/db_{database}/submitRun", submit_run, HTTP_BODY_FORM),
	REPORT_ROUTE("/submitRun", submit_run, HTTP_BODY_FORM),
	REPORT_ROUTE(LNT_API "/runs", post_run, HTTP_BODY_FILE),
	{ 0 },
};
