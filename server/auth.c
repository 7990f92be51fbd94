#include "server/auth.h"

#include <openssl/evp.h>
#include <strings.h>

#include "base/text.h"
#include "db/pg/database_option.h"
#include "db/token.h"
#include "server/listener.h"

#define SESSION_COOKIE "perfledger_session"

enum { MOST_OFFERED_TOKENS = 4 };

static const char *authorization(const struct http_request *request, const char *scheme)
{
	const char *header = http_header(request, "Authorization");
	size_t length = strlen(scheme);
	if (!header || strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
		return NULL;
	return header + length + strspn(header + length, " ");
}

static const char *basic_password(struct http_request *request)
{
	const char *encoded = authorization(request, "Basic");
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
						     authorization(request, "Bearer"), basic_password(request) };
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

static struct error *unknown_token(void)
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
		return unknown_token();
	return error_new(ERR_NO_TOKEN,
			 "token: one with the scope %s is required, as ?token=, AuthToken or Authorization; "
			 "`perfledger token create NAME --scope %s` makes it",
			 scope_name(needed), scope_name(needed));
}

static void set_caller(struct http_request *request, const struct token *token)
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
		set_caller(request, &token);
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

/* Readers may know where the database is, but the public only while it has no token and no run. */
static struct error *describe_database(const struct http_request *request, json_t **out)
{
	const struct auth_policy *policy = request->context;
	bool is_hidden = !scope_allows(request->scope, SCOPE_READ);
	if (!request->token_name && policy->reading == READING_OPEN)
		TRY(database_is_in_use(request->db, &is_hidden));
	const struct db_settings *settings = db_settings_of(request->db);
	AUTO_FREE char *option = database_option(settings);
	*out = is_hidden ? json_null()
			 : json_pack("{so sb}", "option", json_text(option), "needs_variable",
				     database_option_needs_variable(settings));
	return NULL;
}

static struct error *show_session(struct http_request *request, struct http_response *response)
{
	json_t *database = NULL;
	TRY(describe_database(request, &database));
	http_reply_json(response, json_pack("{ss so so}", "scope", scope_name(request->scope), "name",
					    json_text(request->token_name), "database", database));
	return NULL;
}

static void set_cookie(const struct http_request *request, struct http_response *response, const char *value,
		       int seconds)
{
	http_add_header(response, "Set-Cookie", SESSION_COOKIE "=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s",
			value, seconds, text_after(request->base_url, "https:") ? "; Secure" : "");
}

/* Takes the token from a header only, so that no other site can sign a browser in and no session renews itself. */
static struct error *sign_in(struct http_request *request, struct http_response *response)
{
	struct token token = { 0 };
	TRY(token_find(request->db, authorization(request, "Bearer") ?: "", &token));
	if (!token.id)
		return unknown_token();
	if (token.scope == SCOPE_TRY)
		return error_new(ERR_DENIED, "token: '%s' is only for sending patch runs", token.name);
	struct secret session;
	TRY(session_create(request->db, &token, &session));
	set_cookie(request, response, session.text, SESSION_SECONDS);
	set_caller(request, &token);
	return show_session(request, response);
}

static struct error *sign_out(struct http_request *request, struct http_response *response)
{
	TRY(session_end(request->db, http_cookie(request, SESSION_COOKIE) ?: ""));
	set_cookie(request, response, "", 0);
	http_reply_json(response, json_object());
	return NULL;
}

const struct http_route session_routes[] = {
	{ "GET", "/api/v1/session", show_session, .scope = SCOPE_NONE },
	{ "POST", "/api/v1/session", sign_in, .scope = SCOPE_NONE },
	{ "DELETE", "/api/v1/session", sign_out, .scope = SCOPE_NONE },
	{ 0 },
};
