/* body.h: receives a request's body piece by piece, as its route asks: in memory, in a file, or as a form. */
#pragma once

#include <microhttpd.h>

#include "server/http.h"

struct body;

/* ERR_LIMIT if the announced length is past the route's limit. */
MUST_USE struct error *body_check_length(const struct http_request *request, const struct http_route *route);
/* Files are made in `spool_folder`. The arguments must outlive the body. */
struct body *body_new(struct MHD_Connection *connection, struct http_request *request, const struct http_route *route,
		      const char *spool_folder);
/* After a failure, which body_finish() returns, the rest is thrown away. False once there is no point in going on. */
bool body_add(struct body *body, const char *data, size_t size);
/* Fills the request's body_size and form values. */
MUST_USE struct error *body_finish(struct body *body);
/* Then fills its body or body_path. Until now a long body is in a file, so that waiting requests hold little memory. */
MUST_USE struct error *body_attach(struct body *body);
/* Removes the file. */
void body_free(struct body *body);
