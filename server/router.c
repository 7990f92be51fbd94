#include "server/router.h"

#include <microhttpd.h>

#include "base/text.h"

const char *url_decode(struct arena *arena, const char *raw, size_t length)
{
	char *text = arena_text_n(arena, raw, length);
	size_t size = MHD_http_unescape(text);
	return size == strlen(text) && text_is_utf8(text) ? text : NULL;
}

/* Adds the parameters as it goes, with a NULL value for one that cannot be decoded. */
static bool path_matches(const char *pattern, const char *path, struct http_request *request)
{
	request->parameters.count = 0;
	while (*pattern) {
		if (*pattern != '{') {
			if (*pattern++ != *path++)
				return false;
			continue;
		}
		const char *name = pattern + 1;
		size_t name_length = strcspn(name, "*}");
		bool takes_rest = name[name_length] == '*';
		size_t length = takes_rest ? strlen(path) : strcspn(path, "/");
		if (length == 0 && !takes_rest)
			return false;
		vector_push(&request->parameters, { arena_text_n(&request->arena, name, name_length),
						    url_decode(&request->arena, path, length) });
		pattern = strchr(pattern, '}') + 1;
		path += length;
	}
	return !*path || strcmp(path, "/") == 0;
}

static bool method_matches(const char *offered, const char *asked)
{
	return strcmp(offered, strcmp(asked, "HEAD") == 0 ? "GET" : asked) == 0;
}

static struct error *check_parameters(const struct http_request *request)
{
	vector_for_each(parameter, &request->parameters)
		if (!parameter->value)
			return error_new(ERR_INPUT, "%s: not UTF-8 text", parameter->name);
	return NULL;
}

struct error *router_match(const struct http_routes *lists, const char *raw_path, struct http_request *request,
			   struct route_match *out, struct buffer *allowed)
{
	for (const struct http_routes *routes = lists; routes->list; routes++) {
		for (const struct http_route *route = routes->list; route->path; route++) {
			if (!path_matches(route->path, raw_path, request))
				continue;
			if (method_matches(route->method, request->method)) {
				*out = (struct route_match){ .route = route, .context = routes->context };
				return check_parameters(request);
			}
			if (!strstr(buffer_text(allowed), route->method))
				buffer_printf(allowed, "%s%s", allowed->size ? ", " : "", route->method);
		}
	}
	if (allowed->size)
		return error_new(ERR_NOT_FOUND, "method: this path takes only %s", buffer_text(allowed));
	return error_new(ERR_NOT_FOUND, "path: there is nothing at this address");
}
