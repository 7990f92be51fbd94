/* protocols.h: limits what a libcurl handle speaks. By default that includes file:, scp: and many more. */
#pragma once

#include <curl/curl.h>

/* Each with and without TLS. */
enum protocol_family { PROTOCOLS_HTTP, PROTOCOLS_SMTP };

/* The limit holds for redirects too. */
static inline void protocols_limit(CURL *curl, enum protocol_family family)
{
	/* libcurl 7.85 brought the options that take names, and deprecated those that take bits. */
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	const char *names = family == PROTOCOLS_HTTP ? "http,https" : "smtp,smtps";
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, names);
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, names);
#else
	long bits = family == PROTOCOLS_HTTP ? CURLPROTO_HTTP | CURLPROTO_HTTPS : CURLPROTO_SMTP | CURLPROTO_SMTPS;
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS, bits);
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, bits);
#endif
}
