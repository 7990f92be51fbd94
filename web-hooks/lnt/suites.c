/* suites.c: a suite's schema, fields, tests and orders in LNT's REST API. */
#include "db/suites.h"
#include "base/json_stream.h"
#include "db/lnt/field_indexes.h"
#include "formats/lnt/report_writer.h"
#include "formats/lnt/schema.h"
#include "views/lnt_rest.h"
#include "web-hooks/lnt/lnt.h"

static struct error *show_schema(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	http_reply_json(response, schema_json(suite));
	return NULL;
}

static struct error *add_schema(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) given = NULL;
	TRY(error_wrap(schema_read(request->body, &given), "schema"));
	const char *name = http_parameter(request, "suite");
	if (strcmp(given->name, name) != 0)
		return error_new(ERR_INPUT, "name: the schema is for '%s' and the URL for '%s'; pass --testsuite %s",
				 given->name, name, given->name);
	TRY(suite_save(request->db, given, NULL));
	SCOPED(suite) stored = NULL;
	TRY(lnt_load_suite(request, &stored));

	response->status = 201;
	AUTO_JSON schema = schema_json(stored);
	struct buffer *out = lnt_begin_reply(response);
	stream_text(out, "testsuite", name);
	stream_value(out, "schema", schema);
	stream_close(out, '}');
	return NULL;
}

static struct error *list_fields(struct http_request *request, struct http_response *response)
{
	static const char *const column_types[] = {
		[METRIC_REAL] = "FLOAT",
		[METRIC_STATUS] = "INTEGER",
		[METRIC_HASH] = "VARCHAR",
	};
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	AUTO_VECTOR struct lnt_fields metrics = { 0 };
	TRY(lnt_fields_load(request->db, suite, &metrics));
	json_t *fields = json_array();
	for (size_t i = 0; i < metrics.count; i++)
		json_push(fields, json_pack("{si ss ss}", "column_id", (int)i, "column_name", metrics.items[i]->name,
					    "column_type", column_types[metrics.items[i]->type]));
	lnt_reply(response, "fields", fields);
	return NULL;
}

static struct error *list_tests(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	struct buffer *out = lnt_begin_reply(response);
	TRY(lnt_write_tests(request->db, suite, out));
	stream_close(out, '}');
	return NULL;
}

static struct error *show_order(struct http_request *request, struct http_response *response)
{
	SCOPED(suite) suite = NULL;
	TRY(lnt_load_suite(request, &suite));
	int64_t id;
	TRY(http_parameter_id(request, "order", &id));
	AUTO_FREE char *name = NULL;
	TRY(lnt_order_name(request->db, suite, id, &name));
	json_t *order = report_order_json(suite, name);
	json_put(order, "id", json_integer(id));
	lnt_reply(response, "orders", json_pack("[o]", order));
	return NULL;
}

const struct http_route lnt_suite_routes[] = {
	{ .method = "GET",
	  .path = LNT_API "/schema",
	  .handle = show_schema,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "POST",
	  .path = LNT_API "/schema",
	  .handle = add_schema,
	  .scope = SCOPE_ADMIN,
	  .body_limit = SCHEMA_MAX_BYTES,
	  .write_error = lnt_write_refusal },
	{ .method = "GET",
	  .path = LNT_API "/fields",
	  .handle = list_fields,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "GET",
	  .path = LNT_API "/tests",
	  .handle = list_tests,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ .method = "GET",
	  .path = LNT_API "/orders/{order}",
	  .handle = show_order,
	  .scope = SCOPE_READ,
	  .write_error = lnt_write_error },
	{ 0 },
};
