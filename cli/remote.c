#include "cli/remote.h"

#include "base/net/url.h"
#include "base/text.h"

/* The pauses add up to about a minute, which outlasts a server's restart. */
enum { TRIES = 8, STALL_SECONDS = 300 };

struct remote {
	struct http_client *client;
	char *base, *authorization;
};

struct error *remote_open(const char *url, struct remote **out)
{
	const char *token = getenv("PERFLEDGER_TOKEN") ?: "";
	token += strspn(token, " \t\r\n");
	int length = (int)strcspn(token, " \t\r\n");
	if (!url_is_http(url))
		return error_new(ERR_USAGE, "the server must be an http(s) URL, such as http://127.0.0.1:8000");
	TRY(url_check(url));
	if (!length)
		return error_new(
			ERR_NO_TOKEN,
			"PERFLEDGER_TOKEN is not set: `perfledger token create NAME` on the server makes a token");
	*out = NEW(struct remote);
	**out = (struct remote){
		.client = http_client_new(),
		.base = xasprintf("%s%sapi/v1/", url, text_ends_with(url, "/") ? "" : "/"),
		.authorization = xasprintf("Authorization: Bearer %.*s", length, token),
	};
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
