/* reply.h: a handler's response on its way out: errors as JSON, protective headers, validation and compression. */
#pragma once

#include <microhttpd.h>

#include "server/http.h"

/* That of its kind, but 503 for a limit that comes with a time to retry after. */
unsigned reply_status_of(const struct error *err);
/* Replaces whatever the response holds. `route` may be NULL. */
void reply_with_error(const struct http_request *request, const struct http_route *route, unsigned status,
		      const struct error *err, struct http_response *response);

/* Compresses the body if the client accepts that. A second call does nothing. */
void reply_encode(const struct http_request *request, struct http_response *response);
/* Encodes it, takes the body out, and leaves in the response the status that was sent. */
enum MHD_Result reply_send(struct MHD_Connection *connection, const struct http_request *request,
			   struct http_response *response);
