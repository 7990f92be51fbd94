#include "db/runs.h"
#include "views/comparison.h"
#include "views/overview.h"
#include "views/run.h"
#include "web/handlers.h"

struct error *get_runs(struct http_request *request, struct http_response *response)
{
	struct runs_query query = { .suite = query_text(request, "suite"),
				    .machine = query_text(request, "machine"),
				    .order = query_text(request, "order") };
	TRY(http_query_integer(request, "last", 1, INT32_MAX, &query.last));
	json_t *runs = NULL;
	TRY(runs_list(request->db, &query, &runs));
	http_reply_json(response, runs);
	return NULL;
}

struct error *get_run(struct http_request *request, struct http_response *response)
{
	static const char *const wanted[] = { "true", "false", NULL };
	size_t without_profiles = 0;
	TRY(query_word(request, "profiles", wanted, &without_profiles));
	struct show_query query = { .test = query_text(request, "test"), .without_profiles = without_profiles };
	TRY(requested_run(request, &query.run));
	response->content_type = HTTP_JSON;
	return run_show(request->db, &query, &response->body);
}

struct error *get_run_summary(struct http_request *request, struct http_response *response)
{
	int64_t run = 0;
	TRY(requested_run(request, &run));
	json_t *summary = NULL;
	TRY(overview_run(request->db, run, &summary));
	http_reply_json(response, summary);
	return NULL;
}

struct error *get_comparison(struct http_request *request, struct http_response *response)
{
	static const char *const details[] = {
		[COMPARISON_FULL] = "full",
		[COMPARISON_FINDINGS] = "findings",
		[COMPARISON_LEAN] = "lean",
		NULL,
	};
	size_t detail = 0;
	TRY(query_word(request, "detail", details, &detail));
	struct comparison_query query = { .test = query_text(request, "test"),
					  .detail = detail,
					  .spark_metric = query_text(request, "metric") };
	TRY(requested_pair(request, &query.before, &query.after));
	response->content_type = HTTP_JSON;
	return comparison_write(request->db, &query, &response->body);
}
