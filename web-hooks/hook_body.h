/* hook_body.h: what a hook's JSON asks us to pull. Errors name the field. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/vector.h"

enum { MOST_HOOK_URLS = 10000 };

/* Its strings are its own. Any of them may be NULL. */
struct hook_request {
	struct arena arena;
	struct strings urls;
	/* The URLs are links among a build's steps, where some may lead to other things than results. */
	bool urls_are_links;
	const char *machine, *order, *suite, *merge;
	const char *event;   /* The same each time that a sender repeats itself. */
	const char *ignored; /* Why there is nothing to pull. */
};

void hook_request_clear(struct hook_request *request);
#define AUTO_HOOK_REQUEST __attribute__((cleanup(hook_request_clear))) struct hook_request

/* {"url", "machine", "order", "suite", "merge"} */
MUST_USE struct error *hook_read_run(const json_t *body, struct hook_request *out);
/* An event of Buildbot's HttpStatusPush. */
MUST_USE struct error *hook_read_buildbot(const json_t *body, struct hook_request *out);
