#include "base/net/url.h"

#include <ctype.h>
#include <curl/curl.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"

static void curl_url_drop(CURLU **slot)
{
	curl_url_cleanup(*slot);
}

#define AUTO_URL __attribute__((cleanup(curl_url_drop))) CURLU *

static CURLU *parse(const char *url)
{
	AUTO_URL parsed = allocated(curl_url());
	return url_is_http(url) && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK ? TAKE(parsed) : NULL;
}

static char *take_curl_text(char *text)
{
	char *copy = xstrdup(text);
	curl_free(text);
	return copy;
}

/* NULL if it is absent, or holds a control character once decoded. */
static char *part_of(CURLU *url, CURLUPart part, unsigned flags)
{
	char *text = NULL;
	return url && curl_url_get(url, part, &text, flags) == CURLUE_OK ? take_curl_text(text) : NULL;
}

bool url_is_http(const char *text)
{
	return strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0;
}

struct error *url_check(const char *url)
{
	AUTO_URL parsed = parse(url);
	AUTO_FREE char *shown = parsed ? NULL : url_for_message(url);
	return parsed ? NULL : error_new(ERR_INPUT, "%s is not a well-formed http or https URL", shown);
}

static bool same_part(CURLU *a, CURLU *b, CURLUPart part)
{
	AUTO_FREE char *first = part_of(a, part, CURLU_DEFAULT_PORT);
	AUTO_FREE char *second = part_of(b, part, CURLU_DEFAULT_PORT);
	return first && second && strcasecmp(first, second) == 0;
}

/*
 * The parser has resolved plain "..". Some servers also go up a folder for %2e%2e, "..;" and "..\", some after decoding
 * twice.
 */
static bool may_leave_folder(const char *decoded)
{
	return strstr(decoded, "/..") || strchr(decoded, '\\') || strcasestr(decoded, "%2e") ||
	       strcasestr(decoded, "%2f") || strcasestr(decoded, "%5c");
}

static bool is_under(CURLU *url, const char *prefix_text)
{
	AUTO_URL prefix = parse(prefix_text);
	if (!same_part(url, prefix, CURLUPART_SCHEME) || !same_part(url, prefix, CURLUPART_HOST) ||
	    !same_part(url, prefix, CURLUPART_PORT))
		return false;
	AUTO_FREE char *path = part_of(url, CURLUPART_PATH, CURLU_URLDECODE);
	AUTO_FREE char *start = part_of(prefix, CURLUPART_PATH, CURLU_URLDECODE);
	const char *rest = path && start ? text_after(path, start) : NULL;
	return rest && !may_leave_folder(path) && (!*rest || *rest == '/' || text_ends_with(start, "/"));
}

struct error *url_check_allowed(const char *url, struct strings prefixes)
{
	TRY(url_check(url));
	AUTO_URL parsed = parse(url);
	vector_for_each(prefix, &prefixes)
		if (is_under(parsed, *prefix))
			return NULL;
	AUTO_FREE char *shown = url_for_message(url);
	return error_new(ERR_DENIED, "%s is not under an --allow-source prefix", shown);
}

struct url_target url_target_of(const char *url, struct arena *arena)
{
	AUTO_URL parsed = parse(url);
	AUTO_FREE char *host = part_of(parsed, CURLUPART_HOST, 0);
	AUTO_FREE char *port = part_of(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
	AUTO_FREE char *path = part_of(parsed, CURLUPART_PATH, 0);
	AUTO_FREE char *query = part_of(parsed, CURLUPART_QUERY, 0);
	return (struct url_target){
		.host = arena_printf(arena, "%s%s%s", host ?: "", port ? ":" : "", port ?: ""),
		.path = arena_text(arena, path ?: ""),
		.query = arena_text(arena, query ?: ""),
	};
}

/* By hand, since a URL that the parser refuses needs showing too. */
char *url_for_message(const char *url)
{
	const char *slashes = strstr(url, "://");
	const char *host = slashes ? slashes + 3 : url;
	int scheme_length = (int)(host - url);
	const char *at = memrchr(host, '@', strcspn(host, "/?#"));
	if (at)
		host = at + 1;
	return xasprintf("%.*s%.*s", scheme_length, url, (int)strcspn(host, "?#"), host);
}

/* How many bytes of letters, digits and underscores `text` starts with. */
static size_t word_length(const char *text)
{
	size_t length = 0;
	while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80)
		length++;
	return length;
}

/* The length of the escape, or else of the one byte, that stands between two words. */
static size_t separator_length(const char *text)
{
	return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]) ? 3 : 1;
}

/* A service may echo a key cut short, or with something joined to it. */
static bool shares_word(const char *secrets, const char *word)
{
	enum { SHORTEST_PART = 8 };
	if (strlen(word) >= SHORTEST_PART && strcasestr(secrets, word))
		return true;
	for (size_t length; *secrets; secrets += length ?: separator_length(secrets)) {
		length = word_length(secrets);
		AUTO_FREE char *secret = xstrndup(secrets, length);
		if (length >= SHORTEST_PART ? strcasestr(word, secret) != NULL : strcasecmp(word, secret) == 0)
			return true;
	}
	return false;
}

char *url_hide_secrets(const char *url, const char *text)
{
	static const CURLUPart parts[] = { CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_PATH, CURLUPART_QUERY };
	AUTO_URL parsed = parse(url);
	AUTO_BUFFER secrets = { 0 };
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		AUTO_FREE char *escaped = part_of(parsed, parts[i], 0);
		AUTO_FREE char *plain = url_unescape(escaped ?: "");
		buffer_printf(&secrets, "%s %s ", escaped ?: "", plain);
	}
	AUTO_BUFFER shown = { 0 };
	while (*text) {
		size_t length = word_length(text);
		AUTO_FREE char *piece = xstrndup(text, length ?: separator_length(text));
		buffer_add_text(&shown, length && shares_word(buffer_text(&secrets), piece) ? "***" : piece);
		text += strlen(piece);
	}
	return buffer_take_text(&shown);
}

char *url_file_name(const char *url)
{
	AUTO_URL parsed = parse(url);
	AUTO_FREE char *path = part_of(parsed, CURLUPART_PATH, CURLU_URLDECODE);
	return xstrdup(path ? path_name(path) : "");
}

char *url_escape(const char *text)
{
	return take_curl_text(allocated(curl_easy_escape(NULL, text, 0)));
}

char *url_unescape(const char *text)
{
	return take_curl_text(allocated(curl_easy_unescape(NULL, text, 0, NULL)));
}
