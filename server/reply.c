#include "server/reply.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/process/turns.h"
#include "base/text.h"

/* Level 3 is within a fifth of the default's size at a third of its time. Adding 16 to the window asks for gzip. */
enum { GZIP_FROM_BYTES = 1024, GZIP_LEVEL = 3, GZIP_WINDOW = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };
enum { GZIP_PIECE_BYTES = 64 * 1024 };

static const struct http_field default_headers[] = {
	{ "Cache-Control", "no-store" },
	{ "Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	/* An address may hold a token. */
	{ "Referrer-Policy", "no-referrer" },
	{ "X-Content-Type-Options", "nosniff" },
};

/* A limit on time or on the server's load, so the same request may succeed later. */
static bool is_transient_limit(const struct error *err)
{
	return error_is(err, ERR_LIMIT) && error_retry_after(err) > 0;
}

unsigned reply_status_of(const struct error *err)
{
	return is_transient_limit(err) ? MHD_HTTP_SERVICE_UNAVAILABLE : http_status_of(error_kind(err));
}

void reply_with_error(const struct http_request *request, const struct http_route *route, unsigned status,
		      const struct error *err, struct http_response *response)
{
	const char *message = error_text(err);
	http_response_clear(response);
	response->status = status;
	/* Not Basic: a browser would remember the password, and send it with requests that other sites make. */
	if (status == MHD_HTTP_UNAUTHORIZED)
		http_add_header(response, "WWW-Authenticate", "Bearer realm=\"perfledger\"");
	if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
		http_add_header(response, "Retry-After", "%.0f", MAX(error_retry_after(err), BUSY_RETRY_SECONDS));
	/* Internal errors name hosts and files, which an unknown caller must not see. */
	if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR && !is_transient_limit(err) && !request->token_name)
		message = "the server cannot answer now; its log has the cause";
	if (route && route->write_error)
		route->write_error(message, response);
	else
		http_reply_json(response, json_pack("{so so*}", "error", json_text(message), "usage",
						    error_is(err, ERR_USAGE) ? json_true() : NULL));
}

static bool is_text(const char *content_type)
{
	return content_type &&
	       (text_after(content_type, "text/") || strstr(content_type, "json") ||
		strstr(content_type, "javascript") || strstr(content_type, "xml") || strstr(content_type, "yaml"));
}

static bool accepts_gzip(const struct http_request *request)
{
	const char *gzip = strcasestr(http_header(request, "Accept-Encoding") ?: "", "gzip");
	if (!gzip)
		return false;
	const char *weight = memchr(gzip, '=', strcspn(gzip, ","));
	return !weight || strtod(weight + 1, NULL) > 0;
}

static void compress_body(struct http_response *response)
{
	z_stream stream = { .next_in = response->body.data, .avail_in = (uInt)response->body.size };
	if (stream.avail_in != response->body.size ||
	    deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return;
	struct buffer packed = { 0 };
	int state = Z_OK;
	while (state == Z_OK) {
		stream.avail_out = GZIP_PIECE_BYTES;
		stream.next_out = buffer_reserve(&packed, stream.avail_out);
		state = deflate(&stream, Z_FINISH);
		packed.size = stream.total_out;
	}
	bool whole = state == Z_STREAM_END;
	deflateEnd(&stream);

	buffer_clear(whole ? &response->body : &packed);
	if (whole) {
		response->body = packed;
		http_add_header(response, "Content-Encoding", "gzip");
	}
}

static bool client_has_it(const struct http_request *request, const struct http_response *response)
{
	const char *tag = http_response_header(response, "ETag");
	const char *known = http_header(request, "If-None-Match");
	return response->status == MHD_HTTP_OK && tag && known && strstr(known, tag);
}

void reply_encode(const struct http_request *request, struct http_response *response)
{
	response->status = response->status ?: MHD_HTTP_OK;
	if (!is_text(response->content_type) || response->body.size < GZIP_FROM_BYTES ||
	    http_response_header(response, "Vary"))
		return;
	http_add_header(response, "Vary", "Accept-Encoding");
	if (accepts_gzip(request) && !client_has_it(request, response))
		compress_body(response);
}

enum MHD_Result reply_send(struct MHD_Connection *connection, const struct http_request *request,
			   struct http_response *response)
{
	reply_encode(request, response);
	if (client_has_it(request, response))
		response->status = MHD_HTTP_NOT_MODIFIED;

	struct MHD_Response *sent = allocated(
		MHD_create_response_from_buffer(response->body.size, response->body.data, MHD_RESPMEM_MUST_FREE));
	response->body = (struct buffer){ 0 };
	if (response->content_type)
		MHD_add_response_header(sent, "Content-Type", response->content_type);
	vector_for_each(header, &response->headers)
		MHD_add_response_header(sent, header->name, header->value);
	for (size_t i = 0; i < COUNT_OF(default_headers); i++)
		if (!http_response_header(response, default_headers[i].name))
			MHD_add_response_header(sent, default_headers[i].name, default_headers[i].value);

	enum MHD_Result result = MHD_queue_response(connection, response->status, sent);
	MHD_destroy_response(sent);
	return result;
}
