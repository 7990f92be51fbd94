#include "cli/remote.h"

#include "base/net/url.h"
#include "base/text.h"

/* The pauses add up to about a minute, which outlasts a server's restart. */
enum { TRIES = 8, STALL_SECONDS = 300 };
enum { READ_CONNECT_SECONDS = 5 };

struct remote {
	struct http_client *client;
	char *base;
	char *authorization; /* NULL without a token. */
};

struct error *remote_open_to_read(const char *url, struct remote **out)
{
	const char *token = getenv("PERFLEDGER_TOKEN") ?: "";
	token += strspn(token, " \t\r\n");
	int length = (int)strcspn(token, " \t\r\n");
	if (!url_is_http(url))
		return error_new(ERR_USAGE, "the server must be an http(s) URL, such as http://127.0.0.1:8000");
	TRY(url_check(url));
	*out = NEW(struct remote);
	**out = (struct remote){
		.client = http_client_new(),
		.base = xasprintf("%s%sapi/v1/", url, text_ends_with(url, "/") ? "" : "/"),
		.authorization = length ? xasprintf("Authorization: Bearer %.*s", length, token) : NULL,
	};
	return NULL;
}

struct error *remote_open(const char *url, struct remote **out)
{
	SCOPED(remote) remote = NULL;
	TRY(remote_open_to_read(url, &remote));
	if (!remote->authorization)
		return error_new(
			ERR_NO_TOKEN,
			"PERFLEDGER_TOKEN is not set: `perfledger token create NAME` on the server makes a token");
	*out = TAKE(remote);
	return NULL;
}

void remote_free(struct remote *remote)
{
	if (!remote)
		return;
	http_client_free(remote->client);
	free(remote->base);
	free(remote->authorization);
	free(remote);
}

struct error *remote_send(struct remote *remote, const struct remote_call *call, struct http_answer *answer)
{
	AUTO_FREE char *url = xasprintf("%s%s", remote->base, call->path);
	AUTO_FREE char *key = call->key ? xasprintf("Idempotency-Key: %s", call->key) : NULL;
	AUTO_BUFFER body = { 0 };
	if (call->json)
		json_write(call->json, &body);
	const char *const headers[] = { remote->authorization,
					call->file ? "Content-Type: application/octet-stream"
						   : "Content-Type: application/json",
					key, NULL };
	struct http_call request = {
		.method = call->json || call->file ? "POST" : "GET",
		.url = url,
		.headers = headers,
		.body = buffer_bytes(&body),
		.body_path = call->file,
		.stall = call->file ? STALL_SECONDS : 0,
	};
	return http_send_with_retries(remote->client, &request, TRIES, answer);
}

struct error *remote_json(struct remote *remote, const struct remote_call *call, json_t **out)
{
	AUTO_ANSWER answer = { 0 };
	TRY(remote_send(remote, call, &answer));
	return error_wrap(json_parse(buffer_bytes(&answer.body), out), "the server's reply is not perfledger's");
}

/* Takes over `err`, which names the URL and the status. */
static struct error *explain_failed_read(const struct remote *remote, const struct http_answer *answer,
					 struct error *err)
{
	SCOPED(error) failure = err;
	AUTO_JSON body = NULL;
	error_free(json_parse(buffer_bytes(&answer->body), &body));
	const char *reason = json_get_text(body, "error");
	enum error_kind kind = error_kind(failure);
	AUTO_FREE char *server = url_for_message(remote->base);
	if (!answer->status)
		return error_wrap(TAKE(failure), "no answer from the server");
	if (reason && (kind == ERR_NO_TOKEN || kind == ERR_DENIED))
		return error_new(
			kind,
			"%s %s%s: set PERFLEDGER_TOKEN to one that `perfledger token create NAME --scope read` "
			"has made on the server",
			server, remote->authorization ? "refuses the " : "needs a token for reading",
			remote->authorization ? reason : "");
	if (answer->status >= 500 || kind == ERR_TRANSIENT)
		return TAKE(failure);
	/* The router's errors are about the field `path`. */
	if (!reason || text_after(reason, "path: "))
		return error_new(ERR_INPUT,
				 "%s; --server takes the address of the home page, of a perfledger as new as this one",
				 error_text(failure));
	return error_new(json_is_true(json_object_get(body, "usage")) ? ERR_USAGE : kind, "%s", reason);
}

struct error *remote_read(struct remote *remote, const char *path, struct buffer *out)
{
	AUTO_FREE char *url = xasprintf("%s%s", remote->base, path);
	const char *const headers[] = { remote->authorization, NULL };
	struct http_call call = {
		.url = url, .headers = headers, .compressed = true, .connect_seconds = READ_CONNECT_SECONDS
	};
	AUTO_ANSWER answer = { 0 };
	struct error *err = http_send(remote->client, &call, &answer);
	if (err)
		return explain_failed_read(remote, &answer, err);
	buffer_clear(out);
	*out = answer.body;
	answer.body = (struct buffer){ 0 };
	return NULL;
}
