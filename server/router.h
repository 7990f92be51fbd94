/* router.h: which route a request is for. */
#pragma once

#include "server/http.h"

struct route_match {
	const struct http_route *route;
	void *context;
};

/*
 * Matches the request's method and `raw_path`, which is still percent-encoded, against lists that end with a NULL
 * list, and fills the request's parameters. ERR_NOT_FOUND if no route fits; `allowed` then holds the methods, if any,
 * that the path does have. ERR_INPUT for a parameter that is not text. A browser gets the route `for_lost_browsers`
 * instead, unless only the method is wrong.
 */
MUST_USE struct error *router_match(const struct http_routes *lists, const char *raw_path, struct http_request *request,
				    struct route_match *out, struct buffer *allowed);

/* Undoes percent-encoding. NULL unless the result is UTF-8 without NUL. */
const char *url_decode(struct arena *arena, const char *raw, size_t length);
