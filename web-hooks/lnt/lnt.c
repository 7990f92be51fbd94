#include "web-hooks/lnt/lnt.h"

#include "base/json_stream.h"
#include "base/text.h"
#include "base/version.h"
#include "db/machine.h"
#include "db/suites.h"
#include "formats/lnt/report_writer.h"

void lnt_write_error(const char *message, struct http_response *response)
{
	AUTO_JSON text = json_text(message);
	json_t *reply = json_pack("{sb sO sO}", "success", false, "error", text, "msg", text);
	/* Where LNT has the text of most of its 404s. */
	if (response->status == http_status_of(ERR_NOT_FOUND))
		json_put(reply, "message", json_incref(text));
	http_reply_json(response, reply);
}

void lnt_write_refusal(const char *message, struct http_response *response)
{
	if (response->status == http_status_of(ERR_CONFLICT) || response->status == http_status_of(ERR_NOT_FOUND))
		response->status = http_status_of(ERR_INPUT);
	lnt_write_error(message, response);
}

struct buffer *lnt_begin_reply(struct http_response *response)
{
	response->content_type = HTTP_JSON;
	stream_open(&response->body, NULL, '{');
	stream_text(&response->body, "generated_by", "perfledger " PERFLEDGER_VERSION);
	return &response->body;
}

void lnt_reply(struct http_response *response, const char *key, json_t *value)
{
	struct buffer *out = lnt_begin_reply(response);
	stream_value(out, key, value);
	stream_close(out, '}');
	json_decref(value);
}

struct error *lnt_load_suite(const struct http_request *request, struct suite **out)
{
	return suite_load(request->db, http_parameter(request, "suite"), out);
}

void lnt_write_machine(const struct lnt_machine *machine, struct buffer *out)
{
	AUTO_JSON object = lnt_machine_json(machine);
	stream_value(out, "machine", object);
}

static struct error *machine_id_of(struct db *db, const char *suite, const char *name, int64_t *id)
{
	if (strspn(name, "0123456789") == strlen(name) && text_to_i64(name, id))
		return NULL;
	SCOPED(error) err = machine_find(db, suite, name, NULL, id);
	return error_is(err, ERR_CONFLICT) ? error_new(ERR_NOT_FOUND, "%s", error_text(err)) : TAKE(err);
}

struct error *lnt_load_machine(struct db *db, const char *suite, const char *name, struct lnt_machine *out)
{
	int64_t id;
	TRY(machine_id_of(db, suite, name, &id));
	AUTO_LNT_MACHINES found = { 0 };
	if (id > 0)
		TRY(lnt_machines_load(db, suite, id, &found));
	if (!found.count)
		return error_new(ERR_NOT_FOUND, "the suite %s has no machine with the id %s", suite, name);
	*out = found.items[--found.count];
	return NULL;
}

json_t *lnt_run_json(const struct suite *suite, const struct run *run, int64_t order_id)
{
	AUTO_BUFFER order_by = { 0 };
	vector_for_each(field, &suite->order_fields)
		buffer_printf(&order_by, "%s%s", order_by.size ? "," : "", *field);
	json_t *object = report_run_json(suite, run);
	json_put(object, "id", json_integer(run->id));
	json_put(object, "order_id", json_integer(order_id));
	json_put(object, "order_by", json_text(buffer_text(&order_by)));
	return object;
}
