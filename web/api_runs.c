#include "views/noise.h"
#include "views/run_table.h"
#include "web/handlers.h"

struct error *get_runs(struct http_request *request, struct http_response *response)
{
	struct run_list_query query = { .suite = query_text(request, "suite"),
					.machine = query_text(request, "machine"),
					.branch = query_text(request, "branch"),
					.order = query_text(request, "order") };
	TRY(http_query_integer(request, "last", 1, INT32_MAX, &query.last));
	SCOPED(run_list) list = NULL;
	TRY(run_list_load(request->db, &query, &list));
	http_reply_json(response, run_list_json(list));
	return NULL;
}

static struct error *load_detail(const struct http_request *request, struct run_detail **out)
{
	struct run_ref run = { 0 };
	TRY(requested_run(request, &run));
	return run_detail_load(request->db, run, query_text(request, "test"), out);
}

struct error *get_run(struct http_request *request, struct http_response *response)
{
	static const char *const wanted[] = { "true", "false", NULL };
	size_t without_profiles = 0;
	TRY(query_word(request, "profiles", wanted, &without_profiles));
	SCOPED(run_detail) detail = NULL;
	TRY(load_detail(request, &detail));
	response->content_type = HTTP_JSON;
	run_detail_write(detail, !without_profiles, &response->body);
	return NULL;
}

struct error *get_run_table(struct http_request *request, struct http_response *response)
{
	SCOPED(run_detail) detail = NULL;
	TRY(load_detail(request, &detail));
	http_reply_json(response, run_table_json(detail));
	return NULL;
}

struct error *get_run_summary(struct http_request *request, struct http_response *response)
{
	struct run_ref run = { 0 };
	SCOPED(run_list) list = NULL;
	TRY(requested_run(request, &run));
	struct run_list_query query = { .id = run.id, .pooled = run.pooled, .with_fields = true };
	TRY(run_list_load(request->db, &query, &list));
	http_reply_json(response, run_summary_json(list->runs.items));
	return NULL;
}

struct error *get_noise(struct http_request *request, struct http_response *response)
{
	struct noise_query query = { .suite = query_text(request, "suite"),
				     .branch = query_text(request, "branch"),
				     .metric = query_text(request, "metric") };
	TRY(http_query_required(request, "machine", &query.machine));
	TRY(http_query_integer(request, "limit", 0, INT32_MAX, &query.limit));
	SCOPED(noise_report) report = NULL;
	TRY(noise_report_load(request->db, &query, &report));
	http_reply_json(response, noise_report_json(report));
	return NULL;
}
