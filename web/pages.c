/* The compiled-in files. Their addresses hold a hash of them all, so that a browser may cache them forever. */
#include <pthread.h>

#include "base/asset.h"
#include "base/sha256.h"
#include "base/text.h"
#include "web/handlers.h"

extern const struct asset web_assets[];

#define POLICY                                                                      \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " \
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

/* Stands for the hash in index.html. */
#define VERSION_MARK "VERSION"

enum { VERSION_DIGITS = 12 };

static struct sha256 version;

static void hash_assets(void)
{
	SCOPED(hasher) hasher = hasher_new();
	for (const struct asset *asset = web_assets; asset->name; asset++)
		hasher_add(hasher, asset_bytes(asset));
	version = hasher_finish(hasher);
	version.text[VERSION_DIGITS] = '\0';
}

static const char *assets_version(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, hash_assets);
	return version.text;
}

static const char *content_type_of(const char *name)
{
	static const struct {
		const char *ending, *type;
	} types[] = {
		{ .ending = ".js", .type = "text/javascript; charset=utf-8" },
		{ .ending = ".css", .type = "text/css; charset=utf-8" },
		{ .ending = ".svg", .type = "image/svg+xml" },
		{ .ending = ".json", .type = HTTP_JSON },
	};
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_ends_with(name, types[i].ending))
			return types[i].type;
	return HTTP_TEXT;
}

static void ask_to_revalidate(struct http_response *response)
{
	http_add_header(response, "Cache-Control", "no-cache");
	http_add_header(response, "ETag", "W/\"%s\"", assets_version());
}

static struct error *send_asset(const char *name, struct http_response *response)
{
	const struct asset *asset = asset_find(web_assets, name);
	if (!asset)
		return error_new(ERR_NOT_FOUND, "there is no file %s", name);
	response->content_type = content_type_of(name);
	buffer_add(&response->body, asset->start, asset_bytes(asset).size);
	return NULL;
}

/*
 * A page that was loaded before an upgrade asks for an old version. It gets the current file, without the long expiry.
 */
struct error *get_asset(struct http_request *request, struct http_response *response)
{
	if (text_equal(http_parameter(request, "version"), assets_version()))
		http_add_header(response, "Cache-Control", "max-age=31536000, immutable");
	return send_asset(http_parameter(request, "name"), response);
}

struct error *get_openapi(struct http_request *request UNUSED, struct http_response *response)
{
	ask_to_revalidate(response);
	return send_asset("openapi.json", response);
}

static void send_index(struct http_response *response)
{
	const char *rest = (const char *)asset_find(web_assets, "index.html")->start;
	for (const char *mark; (mark = strstr(rest, VERSION_MARK)); rest = mark + strlen(VERSION_MARK)) {
		buffer_add(&response->body, rest, (size_t)(mark - rest));
		buffer_add_text(&response->body, assets_version());
	}
	buffer_add_text(&response->body, rest);
	response->content_type = "text/html; charset=utf-8";
	http_add_header(response, "Content-Security-Policy", POLICY);
}

struct error *get_page(struct http_request *request UNUSED, struct http_response *response)
{
	send_index(response);
	ask_to_revalidate(response);
	return NULL;
}

struct error *get_missing_page(struct http_request *request UNUSED, struct http_response *response)
{
	send_index(response);
	response->status = http_status_of(ERR_NOT_FOUND);
	return NULL;
}
