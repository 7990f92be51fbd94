/* graphs.c: one line of a graph in LNT's REST API: its samples and its regressions. */
#include "base/json_stream.h"
#include "base/text.h"
#include "db/lnt/field_indexes.h"
#include "views/regressions.h"
#include "web-hooks/lnt/lnt.h"

/* The machine, test and metric in the path. `test` gets the test's name, which the caller frees. */
static struct error *read_line(const struct http_request *request, const struct suite *suite,
			       struct lnt_graph_query *query, char **test)
{
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(lnt_load_machine(request->db, suite->name, http_parameter(request, "machine"), &machine));
	query->machine = machine.id;
	AUTO_VECTOR struct lnt_fields fields = { 0 };
	TRY(lnt_fields_load(request->db, suite, &fields));
	int64_t field;
	TRY(http_parameter_id(request, "field", &field));
	if (field < 0 || (uint64_t)field >= fields.count)
		return error_new(ERR_NOT_FOUND, "field: the suite %s has no field %" PRId64, suite->name, field);
	query->metric = fields.items[field];
	TRY(http_parameter_id(request, "test", &query->test));
	return lnt_test_name(request->db, suite, query->test, test);
}

static struct error *show_graph(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	struct lnt_graph_query query = { 0 };
	AUTO_FREE char *test = NULL;
	TRY(read_line(request, suite, &query, &test));
	TRY(http_query_integer(request, "limit", 0, INT64_MAX, &query.limit));
	SCOPED(lnt_graph) graph = NULL;
	TRY(lnt_graph_load(request->db, suite, &query, &graph));
	response->content_type = HTTP_JSON;
	lnt_graph_write(graph, &response->body);
	buffer_add_byte(&response->body, '\n');
	return NULL;
}

static int lnt_state_of(const struct regression *entry)
{
	enum { DETECTED = 0, ACTIVE = 10, IGNORED = 21, FIXED = 22, DETECTED_FIXED = 23 };
	if (text_equal(entry->state, "fixed"))
		return entry->fixed_order ? DETECTED_FIXED : FIXED;
	if (text_equal(entry->state, "ignored") || entry->muted)
		return IGNORED;
	return text_equal(entry->state, "acknowledged") ? ACTIVE : DETECTED;
}

static void write_regression(const struct suite *suite, const struct regression *entry, struct buffer *out)
{
	AUTO_FREE char *title =
		xasprintf("%s of %s", entry->verdict == VERDICT_IMPROVED ? "Improvement" : "Regression", entry->test);
	AUTO_FREE char *tuple = entry->order && suite->order_fields.count > 1 ? xasprintf("(%s)", entry->order) : NULL;
	stream_open(out, NULL, '{');
	stream_text(out, "title", title);
	stream_integer(out, "id", entry->id);
	stream_integer(out, "state", lnt_state_of(entry));
	stream_open(out, "end_point", '[');
	stream_text(out, NULL, tuple ?: entry->order);
	stream_number(out, NULL, entry->after);
	stream_close(out, ']');
	stream_close(out, '}');
}

static struct error *list_regressions(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	struct lnt_graph_query line = { 0 };
	AUTO_FREE char *test = NULL;
	TRY(read_line(request, suite, &line, &test));
	const struct regression_query query = { .machine_id = line.machine, .test = test, .metric = line.metric->name };
	SCOPED(regressions) found = NULL;
	TRY(regressions_load(request->db, &query, &found));
	response->content_type = HTTP_JSON;
	stream_open(&response->body, NULL, '[');
	for (size_t i = found->list.count; i-- > 0;)
		write_regression(suite, &found->list.items[i], &response->body);
	stream_close(&response->body, ']');
	return NULL;
}

const struct http_route lnt_graph_routes[] = {
	{ .method = "GET",
	  .path = LNT_API "/graph/{machine}/{test}/{field}",
	  .handle = show_graph,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "GET",
	  .path = LNT_API "/regression/{machine}/{test}/{field}",
	  .handle = list_regressions,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ 0 },
};
