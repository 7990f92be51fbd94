/* remote.h: reading one suite of an LNT server. */
#pragma once

#include "base/json.h"
#include "base/net/http_client.h"

struct lnt_remote {
	struct http_client *client;
	char *api, *pages; /* The URLs under which the REST API and the pages of the suite are. */
};

/* `url` is the server's, or that of any page or API path of a suite. `suite`, which may be NULL, replaces the URL's. */
MUST_USE struct error *lnt_remote_open(const char *url, const char *suite, struct lnt_remote **out);
void lnt_remote_free(struct lnt_remote *remote);
DEFINE_DROP(lnt_remote, lnt_remote_free)

/* Each replaces *answer, or gives the parsed reply. `path` is below the API. */
MUST_USE struct error *lnt_remote_get(struct lnt_remote *remote, const char *path, struct http_answer *answer);
MUST_USE struct error *lnt_remote_json(struct lnt_remote *remote, const char *path, json_t **out);
/* The same for a `path` below the suite's pages. */
MUST_USE struct error *lnt_remote_page(struct lnt_remote *remote, const char *path, struct http_answer *answer);
