#include "views/lists.h"
#include "views/overview.h"
#include "views/search/search.h"
#include "views/trend.h"
#include "web/handlers.h"

enum { TREND_RUNS = 20, MOST_TREND_RUNS = 100 };

struct error *get_overview(struct http_request *request, struct http_response *response)
{
	SCOPED(order_rows) machines = NULL;
	TRY(overview_machines(request->db, &machines));
	http_reply_json(response, order_rows_json(machines));
	return NULL;
}

struct error *get_trend(struct http_request *request, struct http_response *response)
{
	int64_t machine = 0, last = TREND_RUNS;
	TRY(http_parameter_id(request, "id", &machine));
	TRY(http_query_integer(request, "last", 1, MOST_TREND_RUNS, &last));
	SCOPED(trend) trend = NULL;
	TRY(trend_load(request->db, &(struct trend_query){ .machine_id = machine, .last = last }, &trend));
	http_reply_json(response, trend_json(trend));
	return NULL;
}

struct error *get_daily(struct http_request *request, struct http_response *response)
{
	SCOPED(daily_report) report = NULL;
	TRY(overview_day(request->db, query_text(request, "suite"), query_text(request, "day"), &report));
	http_reply_json(response, daily_report_json(report));
	return NULL;
}

struct error *get_search(struct http_request *request, struct http_response *response)
{
	struct search_query query = { .suite = query_text(request, "suite"), .limit = SEARCH_USUAL_LIMIT };
	TRY(http_query_required(request, "q", &query.text));
	TRY(http_query_integer(request, "offset", 0, SEARCH_GREATEST_OFFSET, &query.offset));
	TRY(http_query_integer(request, "limit", 1, SEARCH_GREATEST_LIMIT, &query.limit));
	json_t *found = NULL;
	TRY(error_wrap(search_names(request->db, &query, &found), "q"));
	http_reply_json(response, found);
	return NULL;
}

struct error *get_suites(struct http_request *request, struct http_response *response)
{
	SCOPED(nested_list) suites = NULL;
	TRY(suites_list(request->db, &suites));
	http_reply_json(response, nested_list_json(suites));
	return NULL;
}

struct error *get_machines(struct http_request *request, struct http_response *response)
{
	SCOPED(nested_list) machines = NULL;
	TRY(machines_list(request->db, query_text(request, "suite"), &machines));
	http_reply_json(response, nested_list_json(machines));
	return NULL;
}

struct error *get_baselines(struct http_request *request, struct http_response *response)
{
	SCOPED(rows) baselines = NULL;
	TRY(baselines_list(request->db, &baselines));
	http_reply_json(response, rows_objects(baselines));
	return NULL;
}
