/* auth.h: who is calling, by token, session cookie or address. */
#pragma once

#include "server/http.h"

#define SESSION_COOKIE "perfledger_session"

struct token;

enum open_reading {
	READING_NEEDS_TOKEN,
	READING_OPEN_LOCALLY, /* To programs on this machine, but not through a proxy or for another site's scripts. */
	READING_OPEN,
};

struct auth_policy {
	enum open_reading reading;
	const char *authority; /* The HOST:PORT that we listen on. */
};

/* Whether auth_check() needs a connection in the request. */
bool auth_needs_database(const struct http_request *request, const struct http_route *route);
/* Fills the request's scope and token. ERR_NO_TOKEN or ERR_DENIED unless that is enough for the route. */
MUST_USE struct error *auth_check(const struct auth_policy *policy, const struct http_route *route,
				  struct http_request *request);

/* What follows the scheme in the header Authorization, or NULL. */
const char *auth_credentials(const struct http_request *request, const char *scheme);
void auth_set_caller(struct http_request *request, const struct token *token);
MUST_USE struct error *auth_unknown_token(void);
