/* machines.c: the machines of LNT's REST API. */
#include "base/json_stream.h"
#include "base/text.h"
#include "db/machine.h"
#include "views/lnt_rest.h"
#include "web-hooks/lnt/lnt.h"

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(json_get_integer(*(const json_t *const *)a, "id"),
		       json_get_integer(*(const json_t *const *)b, "id"));
}

static struct error *list_machines(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	AUTO_JSON stored = NULL;
	TRY(machines_list(request->db, suite->name, 0, &stored));

	AUTO_VECTOR VECTOR(const json_t *) by_id = { 0 };
	for (size_t i = 0; i < json_array_size(stored); i++)
		vector_push(&by_id, json_array_get(stored, i));
	vector_sort(&by_id, compare_ids);
	json_t *machines = json_array();
	vector_for_each(machine, &by_id)
		json_push(machines, lnt_machine_json(*machine));
	lnt_reply(response, "machines", machines);
	return NULL;
}

static struct error *load_machine(const struct http_request *request, const char *name, json_t **out)
{
	return lnt_load_machine(request->db, http_parameter(request, "suite"), name, out);
}

static void write_runs(const struct suite *suite, const json_t *runs, struct buffer *out)
{
	stream_open(out, "runs", '[');
	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *row = json_array_get(runs, i);
		const struct run run = {
			.id = json_get_integer(row, "id"),
			.order = json_get_text(row, "order"),
			.start_time = json_number_value(json_object_get(row, "start_time")),
			.end_time = json_number_value(json_object_get(row, "end_time")),
			.fields = json_object_get(row, "fields"),
		};
		AUTO_JSON shown = lnt_run_json(suite, &run, json_get_integer(row, "order_id"));
		stream_value(out, NULL, shown);
	}
	stream_close(out, ']');
}

static struct error *show_machine(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	AUTO_JSON machine = NULL;
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	AUTO_JSON runs = NULL;
	TRY(lnt_list_runs(request->db, json_get_integer(machine, "id"), &runs));

	struct buffer *out = lnt_begin_reply(response);
	stream_value(out, "machine", machine);
	write_runs(suite, runs, out);
	stream_close(out, '}');
	return NULL;
}

static struct error *delete_machine(struct http_request *request, struct http_response *response)
{
	AUTO_JSON machine = NULL;
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	int64_t id = json_get_integer(machine, "id");
	uint64_t runs;
	TRY(machine_delete(request->db, id, &runs));
	/* The client prints this as it is. */
	AUTO_FREE char *name = text_for_terminal(json_get_text(machine, "name"));
	response->content_type = HTTP_TEXT;
	buffer_printf(&response->body, "Deleted %" PRIu64 " run%s\nDeleted machine %s:%" PRId64 "\n", runs,
		      runs == 1 ? "" : "s", name, id);
	return NULL;
}

static struct error *rename_machine(const struct http_request *request, int64_t id)
{
	const char *name;
	TRY(http_query_required(request, "name", &name));
	SCOPED(error) err = machine_rename(request->db, id, name);
	return error_is(err, ERR_CONFLICT) ? error_new(ERR_INPUT, "name: %s", error_text(err)) : TAKE(err);
}

static struct error *merge_machine(const struct http_request *request, int64_t id)
{
	const char *name;
	TRY(http_query_required(request, "into", &name));
	AUTO_JSON into = NULL;
	TRY(error_wrap(load_machine(request, name, &into), "into"));
	return error_wrap(machine_merge(request->db, id, json_get_integer(into, "id")), "into");
}

static struct error *change_machine(struct http_request *request, struct http_response *response)
{
	AUTO_JSON machine = NULL;
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	const char *action = http_query(request, "action");
	if (text_equal(action, "rename"))
		TRY(rename_machine(request, json_get_integer(machine, "id")));
	else if (text_equal(action, "merge"))
		TRY(merge_machine(request, json_get_integer(machine, "id")));
	else
		return error_new(ERR_INPUT, "action: must be rename or merge");
	http_reply_json(response, json_null());
	return NULL;
}

const struct http_route lnt_machine_routes[] = {
	{ "GET", LNT_API "/machines", list_machines, .scope = SCOPE_READ, .write_error = lnt_write_error },
	{ "GET", LNT_API "/machines/{machine}", show_machine, .scope = SCOPE_READ, .write_error = lnt_write_error },
	{ "DELETE", LNT_API "/machines/{machine}", delete_machine, .scope = SCOPE_ADMIN,
	  .write_error = lnt_write_error },
	{ "POST", LNT_API "/machines/{machine}", change_machine, .scope = SCOPE_ADMIN, .body = HTTP_BODY_FORM,
	  .write_error = lnt_write_error },
	{ 0 },
};
