/* hook_body.h: what a hook's JSON asks us to pull. Errors name the field. */
#pragma once

#include "base/arena.h"
#include "base/names.h"
#include "ingest/manifest.h"

enum { MOST_HOOK_URLS = 10000 };

/* Its strings are its own. Any of them may be NULL. */
struct hook_request {
	struct arena arena;
	struct strings urls;
	/* The URLs are links among a build's steps, where some may lead to other things than results. */
	bool urls_are_links;
	struct run_labels labels;
	const char *event;   /* The same each time that a sender repeats itself. */
	const char *ignored; /* Why there is nothing to pull. */
};

void hook_request_clear(struct hook_request *request);
#define AUTO_HOOK_REQUEST __attribute__((cleanup(hook_request_clear))) struct hook_request

/* {"url", "machine", "order", "suite", "merge", "branch", "try", "against", "commit_time"} */
MUST_USE struct error *hook_read_run(const json_t *body, struct hook_request *out);

/* The rest is for the readers of other hooks. */

/* Absent, null or empty. For such a value, the next two leave *out alone. */
bool hook_value_is_unset(const json_t *value);
MUST_USE struct error *hook_read_name(const json_t *value, const char *field, struct arena *arena, const char **out);
MUST_USE struct error *hook_read_time(const json_t *value, const char *field, double *out);
/* Adds a URL or a list of them, each once. */
MUST_USE struct error *hook_read_urls(const json_t *value, const char *field, struct hook_request *out);
/* `seen` has the request's URLs so far. */
MUST_USE struct error *hook_add_url(const char *url, const char *field, struct names *seen, struct hook_request *out);
