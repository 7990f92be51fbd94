#include "web-hooks/uploads.h"

#include "ingest/bundle.h"
#include "ingest/child/unpack.h"
#include "ingest/late_symbols.h"
#include "web-hooks/hooks.h"

enum { HASH_LIST_LIMIT = 32 << 20 };

static struct error *list_missing(struct http_request *request, struct http_response *response)
{
	const struct ingest_config *config = request->context;
	AUTO_JSON body = NULL;
	AUTO_VECTOR struct hashes hashes = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	TRY(http_body_object(request, &body));
	TRY(error_wrap(hashes_from_json(json_object_get(body, "hashes"), &hashes), "hashes"));
	TRY(ingest_lacking(config->store, request->db, hashes, &missing));
	http_reply_json(response, json_pack("{so}", "missing", hashes_json(missing)));
	return NULL;
}

/* An untrusted caller's keys are kept apart from all others, by a line break, which no header can hold. */
static const char *idempotency_key(struct http_request *request)
{
	const char *key = http_header(request, "Idempotency-Key");
	return key && request->scope == SCOPE_TRY ? arena_printf(&request->arena, "%s\n%s", request->token_name, key)
						  : key;
}

static struct error *take_bundle(struct http_request *request, bool must_be_patch, struct http_response *response)
{
	const struct ingest_config *config = request->context;
	SCOPED(pending_run) pending = NULL;
	int64_t job;
	TRY(error_wrap(bundle_open(config->store, request->db, request->body_path, &pending), "body"));
	if (must_be_patch && !pending->manifest->labels.try_label)
		return error_new(ERR_DENIED, "try: only patch runs are taken here, and this run has no label");
	pending->machines = request->machines;
	TRY(ingest_queue(pending, idempotency_key(request), &job));
	reply_queued(request, job, pending->warnings.list, response);
	return NULL;
}

static struct error *take_run(struct http_request *request, struct http_response *response)
{
	return take_bundle(request, false, response);
}

/* Patches have a route of their own, so that a server that does not know them cannot take one for an ordinary run. */
static struct error *take_patch(struct http_request *request, struct http_response *response)
{
	return take_bundle(request, true, response);
}

static struct error *take_symbols(struct http_request *request, struct http_response *response)
{
	const struct ingest_config *config = request->context;
	struct added_symbols added;
	TRY(late_symbols_add(config->store, request->db, (struct strings){ &request->body_path, 1 }, &added));
	if (!added.files)
		return error_new(ERR_INPUT, "body: not an ELF file with a build id");
	http_reply_json(response, json_pack("{sI}", "runs", (json_int_t)added.runs));
	return NULL;
}

const struct http_route upload_routes[] = {
	{ .method = "POST",
	  .path = "/api/v1/files/missing",
	  .handle = list_missing,
	  .scope = SCOPE_TRY,
	  .body_limit = HASH_LIST_LIMIT,
	  .for_bots = true },
	{ .method = "POST",
	  .path = "/api/v1/uploads",
	  .handle = take_run,
	  .scope = SCOPE_SUBMIT,
	  .body = HTTP_BODY_FILE,
	  .body_limit = MOST_ARCHIVE_BYTES,
	  .for_bots = true },
	{ .method = "POST",
	  .path = "/api/v1/uploads/patch",
	  .handle = take_patch,
	  .scope = SCOPE_TRY,
	  .body = HTTP_BODY_FILE,
	  .body_limit = MOST_ARCHIVE_BYTES,
	  .for_bots = true },
	{ .method = "POST",
	  .path = "/api/v1/symbols",
	  .handle = take_symbols,
	  .scope = SCOPE_SUBMIT,
	  .body = HTTP_BODY_FILE,
	  .body_limit = MOST_ARCHIVE_BYTES,
	  .for_bots = true },
	{ 0 },
};
