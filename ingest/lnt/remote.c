#include "ingest/lnt/remote.h"

#include "base/net/url.h"
#include "base/text.h"
#include "formats/report/report.h"
#include "model/run.h"

enum { TRIES = 4, STALL_SECONDS = 300 };

struct error *lnt_remote_open(const char *url, const char *suite, struct lnt_remote **out)
{
	TRY(url_check(url));
	AUTO_FREE char *root = xasprintf("%.*s/", (int)strcspn(url, "?#"), url);
	char *path = strchr(strstr(root, "://") + 3, '/');
	char *database = strstr(path, "/db_"), *version = strstr(path, "/v4/");
	AUTO_FREE char *database_name =
		database ? xstrndup(database + 1, strcspn(database + 1, "/")) : xstrdup("db_default");
	AUTO_FREE char *suite_name = suite || !version ? url_escape(suite ?: DEFAULT_SUITE)
						       : xstrndup(version + 4, strcspn(version + 4, "/"));
	if (database || version)
		*(database ?: version) = '\0';
	while (text_ends_with(root, "/"))
		root[strlen(root) - 1] = '\0';
	if (text_ends_with(path, "/api"))
		root[strlen(root) - strlen("/api")] = '\0';
	*out = NEW(struct lnt_remote);
	**out = (struct lnt_remote){
		.client = http_client_new(),
		.api = xasprintf("%s/api/%s/v4/%s", root, database_name, suite_name),
		.pages = xasprintf("%s/%s/v4/%s", root, database_name, suite_name),
	};
	return NULL;
}

void lnt_remote_free(struct lnt_remote *remote)
{
	if (!remote)
		return;
	http_client_free(remote->client);
	free(remote->api);
	free(remote->pages);
	free(remote);
}

static struct error *get(struct lnt_remote *remote, const char *base, const char *path, struct http_answer *answer)
{
	AUTO_FREE char *url = xasprintf("%s/%s", base, path);
	struct http_call call = { .url = url,
				  .headers = (const char *const[]){ "Accept: application/json", NULL },
				  .limit = REPORT_MAX_BYTES,
				  .stall = STALL_SECONDS,
				  .follow = true,
				  .compressed = true };
	return http_send_with_retries(remote->client, &call, TRIES, answer);
}

struct error *lnt_remote_get(struct lnt_remote *remote, const char *path, struct http_answer *answer)
{
	return get(remote, remote->api, path, answer);
}

struct error *lnt_remote_json(struct lnt_remote *remote, const char *path, json_t **out)
{
	AUTO_ANSWER answer = { 0 };
	TRY(lnt_remote_get(remote, path, &answer));
	return error_wrap(json_parse(buffer_bytes(&answer.body), out), "LNT's reply to %s", path);
}

/* LNT always answers 500 if a profile's file is gone or a page cannot be made, so that is not transient. */
struct error *lnt_remote_page(struct lnt_remote *remote, const char *path, struct http_answer *answer)
{
	SCOPED(error) err = get(remote, remote->pages, path, answer);
	return err && answer->status == 500 ? error_new(ERR_INPUT, "%s", error_text(err)) : TAKE(err);
}
