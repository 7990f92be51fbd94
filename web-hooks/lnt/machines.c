/* machines.c: the machines of LNT's REST API. */
#include "base/json_stream.h"
#include "base/text.h"
#include "db/machine.h"
#include "db/renames/machine_rename.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "formats/lnt/fields.h"
#include "views/run_list.h"
#include "web-hooks/lnt/lnt.h"

/* The body may be what GET gave, with all the machine's runs. */
enum { MOST_PUT_BYTES = 16 << 20 };

static struct error *list_machines(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	AUTO_LNT_MACHINES stored = { 0 };
	TRY(lnt_machines_load(request->db, suite->name, 0, &stored));
	json_t *machines = json_array();
	vector_for_each(machine, &stored)
		json_push(machines, lnt_machine_json(machine));
	lnt_reply(response, "machines", machines);
	return NULL;
}

static struct error *load_machine(const struct http_request *request, const char *name, struct lnt_machine *out)
{
	return lnt_load_machine(request->db, http_parameter(request, "suite"), name, out);
}

static void write_runs(const struct suite *suite, const struct run_list *list, struct buffer *out)
{
	stream_open(out, "runs", '[');
	vector_for_each(summary, &list->runs) {
		const struct run run = {
			.id = summary->id,
			.order = summary->order,
			.start_time = summary->start_time,
			.end_time = summary->end_time,
			.fields = summary->fields,
		};
		AUTO_JSON shown = lnt_run_json(suite, &run, summary->order_id);
		stream_value(out, NULL, shown);
	}
	stream_close(out, ']');
}

static struct error *show_machine(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	SCOPED(run_list) runs = NULL;
	TRY(run_list_load(request->db, &(struct run_list_query){ .machine_id = machine.id, .with_fields = true },
			  &runs));

	struct buffer *out = lnt_begin_reply(response);
	lnt_write_machine(&machine, out);
	write_runs(suite, runs, out);
	stream_close(out, '}');
	return NULL;
}

static struct error *delete_machine(struct http_request *request, struct http_response *response)
{
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	uint64_t runs;
	TRY(machine_delete(request->db, machine.id, &runs));
	TRY(cleanup_queue(request->db, CLEANUP_ROWS_AND_FILES));
	/* The client prints this as it is. */
	AUTO_FREE char *name = text_for_terminal(machine.name);
	response->content_type = HTTP_TEXT;
	buffer_printf(&response->body, "Deleted %" PRIu64 " run%s\nDeleted machine %s:%" PRId64 "\n", runs,
		      plural(runs), name, machine.id);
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
	AUTO_LNT_MACHINE into = { 0 };
	TRY(error_wrap(load_machine(request, name, &into), "into"));
	return error_wrap(machine_merge(request->db, id, into.id), "into");
}

static struct error *change_machine(struct http_request *request, struct http_response *response)
{
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	const char *action = http_query(request, "action");
	if (text_equal(action, "rename"))
		TRY(rename_machine(request, machine.id));
	else if (text_equal(action, "merge"))
		TRY(merge_machine(request, machine.id));
	else
		return error_new(ERR_INPUT, "action: must be rename or merge");
	http_reply_json(response, json_null());
	return NULL;
}

static struct error *replace_fields(struct http_request *request, struct http_response *response)
{
	AUTO_LNT_MACHINE machine = { 0 };
	TRY(load_machine(request, http_parameter(request, "machine"), &machine));
	AUTO_JSON body = NULL;
	TRY(http_body_object(request, &body));
	json_t *given = json_object_get(body, "machine"), *name = json_object_get(given, "name");
	if (!json_is_object(given))
		return error_new(ERR_INPUT, "machine: an object with all the machine's fields is required");
	if (name && !json_is_null(name) && !text_equal(json_string_value(name), machine.name))
		return error_new(ERR_INPUT, "name: the machine is called %s; rename it by a POST with action=rename",
				 machine.name);
	AUTO_JSON fields = lnt_machine_fields(given);
	TRY(lnt_check_fields(fields, "machine"));
	TRY(machine_replace_fields(request->db, machine.id, machine.name, fields));
	http_reply_json(response, json_null());
	return NULL;
}

const struct http_route lnt_machine_routes[] = {
	{ .method = "GET",
	  .path = LNT_API "/machines",
	  .handle = list_machines,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "GET",
	  .path = LNT_API "/machines/{machine}",
	  .handle = show_machine,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "DELETE",
	  .path = LNT_API "/machines/{machine}",
	  .handle = delete_machine,
	  .scope = SCOPE_ADMIN,
	  .write_error = lnt_write_error },
	{ .method = "PUT",
	  .path = LNT_API "/machines/{machine}",
	  .handle = replace_fields,
	  .scope = SCOPE_ADMIN,
	  .body_limit = MOST_PUT_BYTES,
	  .write_error = lnt_write_error },
	{ .method = "POST",
	  .path = LNT_API "/machines/{machine}",
	  .handle = change_machine,
	  .scope = SCOPE_ADMIN,
	  .body = HTTP_BODY_FORM,
	  .write_error = lnt_write_error },
	{ 0 },
};
