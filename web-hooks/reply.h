/* reply.h: a handler's response on its way out: errors as JSON, protective headers, validation and compression. */
#pragma once

#include <microhttpd.h>

#include "base/http.h"

/* Replaces whatever the response holds. `route` may be NULL. */
void reply_with_error(const struct http_request *request, const struct http_route *route, unsigned status,
		      const char *message, struct http_response *response);

/* Takes the body out of the response, and leaves in it the status that was sent. */
enum MHD_Result reply_send(struct MHD_Connection *connection, const struct http_request *request,
			   struct http_response *response);
