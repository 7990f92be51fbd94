#include "db/mutes.h"
#include "db/pg/rows.h"
#include "web/handlers.h"

struct error *get_mutes(struct http_request *request, struct http_response *response)
{
	SCOPED(rows) mutes = NULL;
	TRY(mutes_list(request->db, query_text(request, "suite"), query_text(request, "machine"), &mutes));
	http_reply_json(response, rows_objects(mutes));
	return NULL;
}

/* A key whose value is null counts as absent, so that a row of the list can be sent back. */
static struct error *read_text(const json_t *body, const char *key, const char **out)
{
	const json_t *value = json_object_get(body, key);
	*out = json_string_value(value);
	return *out || !value || json_is_null(value) ? NULL : error_new(ERR_INPUT, "%s: must be text", key);
}

static struct error *read_mute(json_t *body, struct mute *out)
{
	json_t *any;
	json_error_t why;
	/* A misspelt "machine" would mute the test everywhere. */
	if (json_unpack_ex(body, &why, JSON_STRICT, "{ss s?o s?o s?o s?o}", "test", &out->test, "machine", &any,
			   "suite", &any, "reason", &any, "since", &any) != 0)
		return error_new(ERR_INPUT, "body: needs `test`, and may have `machine`, `suite` and `reason` (%s)",
				 why.text);
	TRY(read_text(body, "machine", &out->machine));
	TRY(read_text(body, "suite", &out->suite));
	return read_text(body, "reason", &out->reason);
}

static struct error *change_mute(struct http_request *request, struct http_response *response,
				 struct error *(*change)(struct db *, const struct mute *))
{
	AUTO_JSON body = NULL;
	struct mute mute = { 0 };
	TRY(http_body_object(request, &body));
	TRY(read_mute(body, &mute));
	TRY(change(request->db, &mute));
	http_reply_json(response, json_incref(body));
	return NULL;
}

struct error *post_mute(struct http_request *request, struct http_response *response)
{
	return change_mute(request, response, mute_add);
}

struct error *post_unmute(struct http_request *request, struct http_response *response)
{
	return change_mute(request, response, mute_remove);
}
