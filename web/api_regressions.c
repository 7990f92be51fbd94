#include "db/pg/rows.h"
#include "db/regressions.h"
#include "db/suites.h"
#include "views/regressions.h"
#include "web/analysed.h"
#include "web/handlers.h"

static struct error *list_regressions(const struct http_request *request, struct regressions **out)
{
	struct regression_query query = { .suite = query_text(request, "suite"),
					  .machine = query_text(request, "machine"),
					  .branch = query_text(request, "branch"),
					  .test = query_text(request, "test"),
					  .metric = query_text(request, "metric"),
					  .order = query_text(request, "order"),
					  .state = query_text(request, "state"),
					  .kind = query_text(request, "kind"),
					  .verdict = query_text(request, "verdict"),
					  .status = query_text(request, "status") };
	TRY(http_query_integer(request, "id", 1, INT64_MAX, &query.id));
	TRY(http_query_integer(request, "limit", 1, INT32_MAX, &query.limit));
	TRY(require_analysed_series(request));
	return regressions_load(request->db, &query, out);
}

struct error *get_regressions(struct http_request *request, struct http_response *response)
{
	SCOPED(regressions) regressions = NULL;
	TRY(list_regressions(request, &regressions));
	http_reply_json(response, regressions_json(regressions));
	return NULL;
}

struct error *get_regressions_by_revision(struct http_request *request, struct http_response *response)
{
	SCOPED(regressions) regressions = NULL;
	TRY(list_regressions(request, &regressions));
	http_reply_json(response, revisions_json(regressions));
	return NULL;
}

struct error *get_commits(struct http_request *request, struct http_response *response)
{
	AUTO_ARENA arena = { 0 };
	SCOPED(suite) suite = NULL;
	const char *to;
	struct linked_range range;
	TRY(http_query_required(request, "to", &to));
	TRY(suite_load(request->db, query_text(request, "suite"), &suite));
	TRY(commit_range_load(request->db, suite, query_text(request, "from"), to, &arena, &range));
	http_reply_json(response, commit_range_json(&range));
	return NULL;
}

static struct error *read_triage(const json_t *body, struct arena *arena, struct triage *out)
{
	json_t *list = NULL, *id;
	json_error_t why;
	if (json_unpack_ex((json_t *)body, &why, JSON_STRICT, "{so s?s s?s s?s s?s}", "ids", &list, "state",
			   &out->state, "bug", &out->bug, "commit", &out->commit, "subject", &out->subject) != 0)
		return error_new(ERR_INPUT, "body: needs `ids`, and `state`, `bug` or `commit` as text (%s)", why.text);
	if (!out->state && !out->bug && !out->commit)
		return error_new(ERR_INPUT, "state: give it, or `bug`, or `commit`");
	out->count = json_array_size(list);
	int64_t *ids = arena_alloc(arena, out->count, sizeof *ids);
	out->ids = ids;
	bool valid = out->count > 0;
	size_t index;
	json_array_foreach(list, index, id) {
		valid &= json_is_integer(id);
		ids[index] = json_integer_value(id);
	}
	return valid ? NULL : error_new(ERR_INPUT, "ids: must be a list of one or more whole numbers");
}

struct error *post_triage(struct http_request *request, struct http_response *response)
{
	AUTO_JSON body = NULL;
	struct triage triage = { 0 };
	TRY(http_body_object(request, &body));
	TRY(read_triage(body, &request->arena, &triage));
	SCOPED(rows) entries = NULL;
	TRY(regressions_triage(request->db, &triage, &entries));
	http_reply_json(response,
			json_pack("{sO so}", "ids", json_object_get(body, "ids"), "entries", rows_objects(entries)));
	return NULL;
}
