#include "server/http_pack.h"

static void pack_fields(struct buffer *out, const struct http_fields *fields)
{
	buffer_add_varint(out, fields->count);
	vector_for_each(field, fields) {
		pack_text(out, field->name);
		pack_text(out, field->value);
	}
}

static void unpack_fields(struct unpacker *in, struct http_fields *fields)
{
	for (size_t left = unpack_count(in, 2); left > 0; left--) {
		struct http_field *field = vector_add(fields);
		field->name = unpack_text(in);
		field->value = unpack_text(in);
	}
}

void http_request_pack(const struct http_request *request, struct buffer *out)
{
	buffer_add_varint(out, request->scope);
	buffer_add_varint(out, request->patches_only);
	pack_text(out, request->method);
	pack_text(out, request->path);
	pack_text(out, request->token_name);
	pack_text(out, request->machines);
	pack_text(out, request->base_url);
	pack_fields(out, &request->parameters);
	pack_fields(out, &request->query);
	pack_fields(out, &request->headers);
	pack_fields(out, &request->cookies);
	pack_bytes(out, request->body);
}

void http_request_unpack(struct unpacker *in, struct http_request *request)
{
	request->scope = (enum scope)unpack_index(in, SCOPE_NONE + 1);
	request->patches_only = unpack_number(in);
	request->method = unpack_optional_text(in);
	request->path = unpack_optional_text(in);
	request->token_name = unpack_optional_text(in);
	request->machines = unpack_optional_text(in);
	request->base_url = unpack_optional_text(in);
	unpack_fields(in, &request->parameters);
	unpack_fields(in, &request->query);
	unpack_fields(in, &request->headers);
	unpack_fields(in, &request->cookies);
	request->body = unpack_bytes(in);
}

void http_head_pack(const struct http_response *response, struct buffer *out)
{
	buffer_add_varint(out, response->status);
	pack_text(out, response->content_type);
	pack_fields(out, &response->headers);
}

struct error *http_head_unpack(struct bytes packed, struct http_response *response)
{
	struct unpacker in = { .cursor = { .data = arena_copy(&response->arena, packed.data, packed.size),
					   .size = packed.size } };
	response->status = (unsigned)unpack_number(&in);
	response->content_type = unpack_optional_text(&in);
	unpack_fields(&in, &response->headers);
	return unpack_finish(&in, "a child's response");
}
