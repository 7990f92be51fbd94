#include "server/http.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

/* Parsed, a value takes up to 250 bytes, though it may be spelled in three. */
enum { MOST_BODY_VALUES = 1000000 };

bool http_route_only_reads(const struct http_route *route)
{
	return strcmp(route->method, "GET") == 0;
}

static const char *find_field(const struct http_fields *fields, const char *name,
			      int (*compare)(const char *, const char *))
{
	vector_for_each(field, fields)
		if (compare(field->name, name) == 0)
			return field->value;
	return NULL;
}

const char *http_parameter(const struct http_request *request, const char *name)
{
	return find_field(&request->parameters, name, strcmp);
}

const char *http_query(const struct http_request *request, const char *name)
{
	return find_field(&request->query, name, strcmp);
}

const char *http_header(const struct http_request *request, const char *name)
{
	return find_field(&request->headers, name, strcasecmp);
}

const char *http_cookie(const struct http_request *request, const char *name)
{
	return find_field(&request->cookies, name, strcmp);
}

const char *http_response_header(const struct http_response *response, const char *name)
{
	return find_field(&response->headers, name, strcasecmp);
}

struct error *http_parameter_id(const struct http_request *request, const char *name, int64_t *out)
{
	const char *text = http_parameter(request, name);
	if (!text_to_i64(text, out))
		return error_new(ERR_NOT_FOUND, "%s: '%s' is not a number", name, text);
	return NULL;
}

struct error *http_query_required(const struct http_request *request, const char *name, const char **out)
{
	const char *text = http_query(request, name);
	if (!text || !*text)
		return error_new(ERR_INPUT, "%s: a value is required", name);
	*out = text;
	return NULL;
}

struct error *http_query_integer(const struct http_request *request, const char *name, int64_t least, int64_t most,
				 int64_t *value)
{
	const char *text = http_query(request, name);
	if (!text || !*text)
		return NULL;
	int64_t number;
	if (!text_to_i64(text, &number) || number < least || number > most)
		return error_new(ERR_INPUT, "%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, name, text,
				 least, most);
	*value = number;
	return NULL;
}

/* Every value but the outermost follows a comma or an opening bracket of its own. */
static size_t count_values(struct bytes json)
{
	size_t count = 0;
	bool in_string = false;
	for (size_t i = 0; i < json.size; i++) {
		uint8_t byte = json.data[i];
		in_string ^= byte == '"';
		i += in_string && byte == '\\';
		count += !in_string && (byte == ',' || byte == '[' || byte == '{');
	}
	return count;
}

struct error *http_body_object(const struct http_request *request, json_t **out)
{
	if (request->body.size == 0)
		return error_new(ERR_INPUT, "body: a JSON object is required");
	if (count_values(request->body) > MOST_BODY_VALUES)
		return error_new(ERR_LIMIT, "body: more than the limit of %d JSON values", MOST_BODY_VALUES);
	AUTO_JSON value = NULL;
	TRY(error_wrap(json_parse(request->body, &value), "body"));
	if (!json_is_object(value))
		return error_new(ERR_INPUT, "body: a JSON object is required");
	*out = TAKE(value);
	return NULL;
}

void http_reply_json(struct http_response *response, json_t *value)
{
	response->content_type = HTTP_JSON;
	json_write(value, &response->body);
	buffer_add_byte(&response->body, '\n');
	json_decref(value);
}

void http_add_header(struct http_response *response, const char *name, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *value = xvasprintf(format, args);
	va_end(args);
	for (char *at = value; *at; at++)
		if (iscntrl((unsigned char)*at))
			*at = ' ';
	vector_push(&response->headers, { arena_text(&response->arena, name), arena_text(&response->arena, value) });
}

unsigned http_status_of(enum error_kind kind)
{
	switch (kind) {
	case ERR_INPUT:
	case ERR_USAGE:
		return 400;
	case ERR_NO_TOKEN:
		return 401;
	case ERR_DENIED:
		return 403;
	case ERR_NOT_FOUND:
		return 404;
	case ERR_CONFLICT:
		return 409;
	case ERR_LIMIT:
		return 413;
	case ERR_TRANSIENT:
		return 503;
	default:
		return 500;
	}
}

void http_request_clear(struct http_request *request)
{
	vector_clear(&request->parameters);
	vector_clear(&request->query);
	vector_clear(&request->headers);
	vector_clear(&request->cookies);
	arena_clear(&request->arena);
}

void http_response_clear(struct http_response *response)
{
	buffer_clear(&response->body);
	vector_clear(&response->headers);
	arena_clear(&response->arena);
	*response = (struct http_response){ 0 };
}
