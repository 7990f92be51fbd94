/*
 * http_pack.h: requests and responses as messages between two processes of this program.
 * A request has its body only if that is in memory, and a response travels apart from its body.
 */
#pragma once

#include "base/packing.h"
#include "server/http.h"

void http_request_pack(const struct http_request *request, struct buffer *out);
/* The request points into the packed bytes. */
void http_request_unpack(struct unpacker *in, struct http_request *request);

void http_head_pack(const struct http_response *response, struct buffer *out);
/* The response has its own copy. */
MUST_USE struct error *http_head_unpack(struct bytes packed, struct http_response *response);
