#include "server/auth.h"

#include <openssl/evp.h>
#include <strings.h>

#include "base/text.h"
#include "db/token.h"
#include "server/listener.h"

enum { MOST_OFFERED_TOKENS = 4 };

const char *auth_credentials(const struct http_request *request, const char *scheme)
{
	const char *header = http_header(request, "Authorization");
	size_t length = strlen(scheme);
	if (!header || strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
		return NULL;
	return header + length + strspn(header + length, " ");
}

static const char *basic_password(struct http_request *request)
{
	const char *encoded = auth_credentials(request, "Basic");
	if (!encoded)
		return NULL;
	char *pair = arena_alloc(&request->arena, strlen(encoded) + 1, 1);
	if (EVP_DecodeBlock((uint8_t *)pair, (const uint8_t *)encoded, (int)strlen(encoded)) < 0)
		return NULL;
	const char *colon = strchr(pair, ':');
	return colon ? colon + 1 : NULL;
}

static bool has_credentials(const struct http_request *request)
{
	return http_header(request, "Authorization") || http_header(request, "AuthToken") ||
	       http_query(request, "token") || http_cookie(request, SESSION_COOKIE);
}

bool auth_needs_database(const struct http_request *request, const struct http_route *route)
{
	return has_credentials(request) && !(route->scope == SCOPE_NONE && route->no_database);
}

static bool only_reads(const struct http_request *request)
{
	return strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
}

/* A page of another site can make a browser send our cookie, but not a header of its choosing. */
static struct error *check_not_forged(const struct http_request *request)
{
	if (only_reads(request) || text_equal(http_header(request, "X-Requested-With"), "perfledger"))
		return NULL;
	return error_new(ERR_DENIED, "X-Requested-With: a change made with a session cookie needs 'perfledger' here");
}

static struct error *find_caller(struct http_request *request, struct token *token)
{
	/* Each is tried, since a client may also send a password that is meant for a proxy. */
	const char *offered[MOST_OFFERED_TOKENS] = { http_header(request, "AuthToken"), http_query(request, "token"),
						     auth_credentials(request, "Bearer"), basic_password(request) };
	for (size_t i = 0; i < COUNT_OF(offered) && !token->id; i++)
		if (offered[i])
			TRY(token_find(request->db, offered[i], token));

	const char *session = http_cookie(request, SESSION_COOKIE);
	if (token->id || !session)
		return NULL;
	TRY(check_not_forged(request));
	return session_find(request->db, session, token);
}

/* After DNS rebinding, another site's script reaches our port, but its requests still name that site. */
static bool names_this_machine(const struct auth_policy *policy, const struct http_request *request)
{
	const char *host = http_header(request, "Host");
	return !host || authority_is_loopback(host) || strcasecmp(host, policy->authority) == 0;
}

static bool came_through_proxy(const struct http_request *request)
{
	vector_for_each(header, &request->headers)
		if (strcasestr(header->name, "Forwarded") || strcasecmp(header->name, "X-Real-IP") == 0 ||
		    strcasecmp(header->name, "Via") == 0)
			return true;
	return false;
}

static bool may_read_freely(const struct auth_policy *policy, const struct http_request *request)
{
	return policy->reading == READING_OPEN || (policy->reading == READING_OPEN_LOCALLY &&
						   names_this_machine(policy, request) && !came_through_proxy(request));
}

struct error *auth_unknown_token(void)
{
	return error_new(ERR_NO_TOKEN, "token: unknown or revoked, or made in another database "
				       "(`token create` needs the same --data-dir or --db as the server)");
}

static struct error *refusal(const struct http_request *request, enum scope needed)
{
	if (request->token_name)
		return error_new(ERR_DENIED, "token: '%s' has the scope %s, and this needs %s", request->token_name,
				 scope_name(request->scope), scope_name(needed));
	if (has_credentials(request))
		return auth_unknown_token();
	return error_new(ERR_NO_TOKEN,
			 "token: one with the scope %s is required, as ?token=, AuthToken or Authorization; "
			 "`perfledger token create NAME --scope %s` makes it",
			 scope_name(needed), scope_name(needed));
}

void auth_set_caller(struct http_request *request, const struct token *token)
{
	request->scope = token->scope;
	request->token_name = arena_text(&request->arena, token->name);
	request->machines = *token->machines ? arena_text(&request->arena, token->machines) : NULL;
}

struct error *auth_check(const struct auth_policy *policy, const struct http_route *route, struct http_request *request)
{
	struct token token = { 0 };
	enum scope anonymous = may_read_freely(policy, request) ? SCOPE_READ : SCOPE_NONE;
	if (auth_needs_database(request, route))
		TRY(find_caller(request, &token));
	if (token.id)
		auth_set_caller(request, &token);
	else
		request->scope = anonymous;
	bool allowed = scope_allows(request->scope, route->scope) || scope_allows(anonymous, route->scope);
	request->patches_only = !allowed && request->scope == SCOPE_TRY && route->for_patches;
	if (!allowed && !request->patches_only)
		return refusal(request, route->scope);
	if (request->machines && !route->for_bots && !scope_allows(SCOPE_READ, route->scope))
		return error_new(ERR_DENIED, "token: '%s' is only for sending the runs of the machines %s",
				 request->token_name, request->machines);
	return NULL;
}
