#include "server/session.h"

#include "base/text.h"
#include "db/pg/database_option.h"
#include "db/token.h"
#include "server/auth.h"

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
	TRY(token_find(request->db, auth_credentials(request, "Bearer") ?: "", &token));
	if (!token.id)
		return auth_unknown_token();
	if (token.scope == SCOPE_TRY)
		return error_new(ERR_DENIED, "token: '%s' is only for sending patch runs", token.name);
	struct secret session;
	TRY(session_create(request->db, &token, &session));
	set_cookie(request, response, session.text, SESSION_SECONDS);
	auth_set_caller(request, &token);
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
