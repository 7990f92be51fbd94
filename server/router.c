#include "server/router.h"

#include <microhttpd.h>

#include "base/text.h"

const char *url_decode(struct arena *arena, const char *raw, size_t length)
{
	char *text = arena_text_n(arena, raw, length);
	size_t size = MHD_http_unescape(text);
	return size == strlen(text) && text_is_utf8(text) ? text : NULL;
}

/*
 * A proxy may have decoded the %2F in a run's name, such as bot@try/pr1. So a parameter with an @ may reach up to the
 * `ending` of its pattern. Returns its length, or 0.
 */
static size_t length_across_slashes(const char *path, const char *ending)
{
	size_t length = strlen(path) - text_ends_with(path, "/"), tail = strlen(ending);
	if (length <= tail || memcmp(path + length - tail, ending, tail) != 0)
		return 0;
	length -= tail;
	return memchr(path, '@', length) || memmem(path, length, "%40", 3) ? length : 0;
}

/* Adds the parameters as it goes, with a NULL value for one that cannot be decoded. */
static bool path_matches(const char *pattern, const char *path, bool across_slashes, struct http_request *request)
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
		pattern = strchr(pattern, '}') + 1;
		if (across_slashes)
			length = length_across_slashes(path, pattern) ?: length;
		if (length == 0 && !takes_rest)
			return false;
		vector_push(&request->parameters, { arena_text_n(&request->arena, name, name_length),
						    url_decode(&request->arena, path, length) });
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

static bool find_route(const struct http_routes *lists, const char *raw_path, bool across_slashes,
		       struct http_request *request, struct route_match *out, struct buffer *allowed)
{
	for (const struct http_routes *routes = lists; routes->list; routes++) {
		for (const struct http_route *route = routes->list; route->path; route++) {
			if (!path_matches(route->path, raw_path, across_slashes, request))
				continue;
			if (method_matches(route->method, request->method)) {
				*out = (struct route_match){ .route = route, .context = routes->context };
				return true;
			}
			if (!strstr(buffer_text(allowed), route->method))
				buffer_printf(allowed, "%s%s", allowed->size ? ", " : "", route->method);
		}
	}
	return false;
}

static struct error *match_listed(const struct http_routes *lists, const char *raw_path, struct http_request *request,
				  struct route_match *out, struct buffer *allowed)
{
	if (find_route(lists, raw_path, false, request, out, allowed) ||
	    (!allowed->size && find_route(lists, raw_path, true, request, out, allowed)))
		return check_parameters(request);
	if (allowed->size)
		return error_new(ERR_NOT_FOUND, "method: this path takes only %s", buffer_text(allowed));
	return error_new(ERR_NOT_FOUND, "path: there is nothing at this address");
}

/* A browser names HTML when somebody opens an address. Other clients, and a page's own requests, do not. */
static bool asks_for_a_page(const struct http_request *request)
{
	return method_matches("GET", request->method) && strstr(http_header(request, "Accept") ?: "", "text/html");
}

struct error *router_match(const struct http_routes *lists, const char *raw_path, struct http_request *request,
			   struct route_match *out, struct buffer *allowed)
{
	SCOPED(error) err = match_listed(lists, raw_path, request, out, allowed);
	if (!err || allowed->size || !asks_for_a_page(request))
		return TAKE(err);
	for (const struct http_routes *routes = lists; routes->list; routes++) {
		if (routes->for_lost_browsers) {
			*out = (struct route_match){ .route = routes->for_lost_browsers, .context = routes->context };
			return NULL;
		}
	}
	return TAKE(err);
}
