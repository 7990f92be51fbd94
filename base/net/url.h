/* url.h: checks on http(s) URLs, through libcurl's parser so that they see what it will fetch. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* Whether it starts with http:// or https://, in any letter case. */
bool url_is_http(const char *text);
/* ERR_INPUT unless it is a well-formed http(s) URL. */
MUST_USE struct error *url_check(const char *url);
/*
 * The same, and ERR_DENIED unless it is under one of the prefixes: the same scheme, host and port, and a path that
 * continues the prefix's by whole segments, none of which a server could take for "..".
 */
MUST_USE struct error *url_check_allowed(const char *url, struct strings prefixes);

/* What a request for a URL names, still escaped. */
struct url_target {
	const char *host; /* With the port, unless that is the scheme's own. */
	const char *path, *query;
};

/* Of a well-formed URL. The texts live in the arena, and are empty where it has no such part. */
struct url_target url_target_of(const char *url, struct arena *arena);

/* Without user, password, query and fragment, any of which may be a secret. The caller frees it. */
char *url_for_message(const char *url);
/*
 * A copy of `text`, for the caller to free, with *** for each word that may come from the URL's user, password, path
 * or query, whether escaped or not.
 */
char *url_hide_secrets(const char *url, const char *text);
/* The last segment of the path, decoded: perhaps empty. The caller frees it. */
char *url_file_name(const char *url);
/* For a query value or one segment of a path. The caller frees it. */
char *url_escape(const char *text);
/* The reverse, in which + stays as it is. The caller frees it. */
char *url_unescape(const char *text);
