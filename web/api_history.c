#include "base/text.h"
#include "views/history_series.h"
#include "views/metric_history.h"
#include "views/symbol_history.h"
#include "web/analysed.h"
#include "web/handlers.h"

static struct error *read_machine_ids(struct http_request *request, struct history_query *query)
{
	AUTO_VECTOR struct strings texts = query_texts(request, "machine_id");
	int64_t *ids = arena_alloc(&request->arena, texts.count + 1, sizeof *ids);
	for (size_t i = 0; i < texts.count; i++)
		if (!text_to_i64(texts.items[i], &ids[i]))
			return error_new(ERR_INPUT, "machine_id: must be a whole number");
	query->machine_ids = ids;
	query->machine_id_count = texts.count;
	return NULL;
}

static struct error *read_history_query(struct http_request *request, struct history_query *query)
{
	*query = (struct history_query){
		.suite = query_text(request, "suite"),
		.machine = query_text(request, "machine"),
		.branch = query_text(request, "branch"),
		.metric = query_text(request, "metric"),
		.event = query_text(request, "event"),
		.symbol = query_text(request, "symbol"),
		.binary = query_text(request, "binary"),
	};
	TRY(http_query_required(request, "test", &query->test));
	TRY(read_machine_ids(request, query));
	return http_query_integer(request, "last", 1, INT32_MAX, &query->last);
}

struct error *get_history(struct http_request *request, struct http_response *response)
{
	struct history_query query;
	SCOPED(metric_histories) histories = NULL;
	TRY(read_history_query(request, &query));
	TRY(require_analysed_series(request));
	TRY(metric_histories_load(request->db, &query, &histories));
	http_reply_json(response, metric_histories_json(histories));
	return NULL;
}

struct error *get_history_series(struct http_request *request, struct http_response *response)
{
	struct history_query query;
	SCOPED(history_series) series = NULL;
	TRY(read_history_query(request, &query));
	TRY(history_series_load(request->db, &query, &series));
	http_reply_json(response, history_series_json(series));
	return NULL;
}

struct error *get_symbol_history(struct http_request *request, struct http_response *response)
{
	struct history_query query;
	SCOPED(symbol_histories) histories = NULL;
	TRY(read_history_query(request, &query));
	TRY(symbol_histories_load(request->db, &query, &histories));
	http_reply_json(response, symbol_histories_json(histories));
	return NULL;
}
