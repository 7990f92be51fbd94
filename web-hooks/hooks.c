#include "web-hooks/hooks.h"

#include "base/net/url.h"
#include "ingest/ingest.h"
#include "web-hooks/build_event.h"

/* A build's event lists all its steps and properties. */
enum { HOOK_BODY_LIMIT = 8 * 1024 * 1024 };

void reply_queued(struct http_request *request, int64_t job, struct strings warnings, struct http_response *response)
{
	const char *url = arena_printf(&request->arena, "%s/api/v1/jobs/%" PRId64, request->base_url, job);
	const char *page = arena_printf(&request->arena, "%s/jobs/%" PRId64, request->base_url, job);
	response->status = 202;
	http_add_header(response, "Location", "%s", url);
	http_reply_json(response, json_pack("{sI ss ss so}", "job", (json_int_t)job, "url", url, "page", page,
					    "warnings", warnings_json(warnings)));
}

static struct error *queue_pull(struct http_request *request, const struct hook_request *hook,
				struct http_response *response)
{
	/* The key includes the token's machines, so that one bot's request is never taken for a repeat of another's. */
	const char *key = hook->event && request->machines
				  ? arena_printf(&request->arena, "%s %s", request->machines, hook->event)
				  : hook->event;
	struct pull pull = {
		.urls = hook->urls,
		.labels = hook->labels,
		.key = key,
		.machines = request->machines,
		.threshold = DEFAULT_THRESHOLD,
	};
	pull.labels.select_machine = "update";
	int64_t job;
	TRY(ingest_queue_pull(request->context, request->db, &pull, &job));

	reply_queued(request, job, (struct strings){ 0 }, response);
	return NULL;
}

/* With replace or append, the same request may well mean new content, so only the sender can call it a repeat. */
static const char *event_of_run(struct http_request *request, const struct hook_request *hook)
{
	const char *given = http_header(request, "Idempotency-Key");
	const struct run_labels *labels = &hook->labels;
	bool rejects = labels->merge ? strcmp(labels->merge, "reject") == 0 : !labels->try_label;
	if (!given && !rejects)
		return NULL;
	AUTO_JSON parts = json_pack("[s o o o o]", "run", json_text(given), json_text(labels->suite),
				    json_text(labels->machine), json_text(labels->order));
	if (labels->branch || labels->try_label)
		json_push(parts, json_pack("[o o]", json_text(labels->branch), json_text(labels->try_label)));
	json_push_texts(parts, hook->urls);
	AUTO_BUFFER text = { 0 };
	json_write(parts, &text);
	return arena_text(&request->arena, buffer_text(&text));
}

static struct error *on_run(struct http_request *request, struct http_response *response)
{
	AUTO_JSON body = NULL;
	TRY(http_body_object(request, &body));
	AUTO_HOOK_REQUEST hook = { 0 };
	TRY(hook_read_run(body, &hook));
	hook.event = event_of_run(request, &hook);
	return queue_pull(request, &hook, response);
}

/*
 * Links outside the allowed prefixes are not results. If all are outside, they stay, so that the refusal reaches
 * Buildbot's log.
 */
static void keep_allowed_links(const struct ingest_config *config, struct strings *links)
{
	size_t kept = 0;
	vector_for_each(link, links) {
		SCOPED(error) refused = url_check_allowed(*link, config->allowed);
		if (!refused)
			links->items[kept++] = *link;
	}
	links->count = kept ?: links->count;
}

static struct error *on_build(struct http_request *request, struct http_response *response)
{
	AUTO_JSON body = NULL;
	TRY(http_body_object(request, &body));
	AUTO_HOOK_REQUEST hook = { 0 };
	TRY(hook_read_buildbot(body, &hook));
	if (hook.ignored) {
		http_reply_json(response, json_pack("{ss}", "ignored", hook.ignored));
		return NULL;
	}
	if (hook.urls_are_links)
		keep_allowed_links(request->context, &hook.urls);
	return queue_pull(request, &hook, response);
}

const struct http_route hook_routes[] = {
	{ .method = "POST",
	  .path = "/hooks/run",
	  .handle = on_run,
	  .scope = SCOPE_SUBMIT,
	  .body_limit = HOOK_BODY_LIMIT,
	  .for_bots = true },
	{ .method = "POST",
	  .path = "/hooks/buildbot",
	  .handle = on_build,
	  .scope = SCOPE_SUBMIT,
	  .body_limit = HOOK_BODY_LIMIT,
	  .for_bots = true },
	{ 0 },
};
