#include "web-hooks/commits.h"

#include "db/commits/teaching.h"
#include "db/runs/order.h"

enum { HASH_LIST_LIMIT = 2 << 20, COMMIT_LIST_LIMIT = 64 << 20 };

static void reply_hashes(struct http_response *response, const char *key, struct strings hashes)
{
	json_t *array = json_array();
	json_push_texts(array, hashes);
	http_reply_json(response, json_pack("{so}", key, array));
}

static struct error *list_known(struct http_request *request, struct http_response *response)
{
	AUTO_JSON body = NULL;
	AUTO_VECTOR struct strings hashes = { 0 };
	AUTO_VECTOR struct strings known = { 0 };
	TRY(http_body_object(request, &body));
	TRY(error_wrap(commit_hashes_from_json(json_object_get(body, "hashes"), COMMIT_BATCH, &hashes), "hashes"));
	TRY(commits_filter_known(request->db, hashes, &request->arena, &known));
	reply_hashes(response, "known", known);
	return NULL;
}

static struct error *list_gaps(struct http_request *request, struct http_response *response)
{
	AUTO_VECTOR struct strings gaps = { 0 };
	TRY(commits_list_gaps(request->db, &request->arena, &gaps));
	reply_hashes(response, "gaps", gaps);
	return NULL;
}

static struct error *teach(struct http_request *request, struct http_response *response)
{
	AUTO_JSON body = NULL;
	AUTO_VECTOR struct commits commits = { 0 };
	struct teaching_result result;
	TRY(http_body_object(request, &body));
	TRY(error_wrap(commits_from_json(json_object_get(body, "commits"), &request->arena, &commits), "commits"));
	TRY(commits_teach(request->db, commits.items, commits.count, &result));
	http_reply_json(response, json_pack("{sI sb}", "added", (json_int_t)result.added, "has_runs", result.has_runs));
	return NULL;
}

static struct error *place_runs(struct http_request *request, struct http_response *response)
{
	size_t moved;
	TRY(orders_sort_all(request->db, &moved));
	http_reply_json(response, json_pack("{sI}", "reordered", (json_int_t)moved));
	return NULL;
}

/* Commits belong to no machine, so a token that is limited to some may teach them. */
const struct http_route commit_routes[] = {
	{ .method = "POST",
	  .path = "/api/v1/commits/known",
	  .handle = list_known,
	  .scope = SCOPE_TRY,
	  .body_limit = HASH_LIST_LIMIT,
	  .for_bots = true },
	/* A POST, so that a bot does not wait behind readers. */
	{ .method = "POST",
	  .path = "/api/v1/commits/gaps",
	  .handle = list_gaps,
	  .scope = SCOPE_SUBMIT,
	  .for_bots = true },
	{ .method = "POST",
	  .path = "/api/v1/commits",
	  .handle = teach,
	  .scope = SCOPE_SUBMIT,
	  .body_limit = COMMIT_LIST_LIMIT,
	  .for_bots = true },
	{ .method = "POST",
	  .path = "/api/v1/commits/place",
	  .handle = place_runs,
	  .scope = SCOPE_SUBMIT,
	  .body_limit = HASH_LIST_LIMIT,
	  .for_bots = true },
	{ 0 },
};
