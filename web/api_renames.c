#include "db/renames/rename.h"
#include "web/handlers.h"

static struct error *rename_with(struct http_request *request, struct http_response *response, renamer *change)
{
	AUTO_JSON body = NULL;
	struct rename rename = { 0 };
	struct rename_result result;
	int frees_name = false;
	json_error_t why;
	TRY(http_body_object(request, &body));
	if (json_unpack_ex(body, &why, JSON_STRICT, "{ss ss s?s s?b}", "old", &rename.old_name, "new", &rename.new_name,
			   "suite", &rename.suite, "free_name", &frees_name) != 0)
		return error_new(ERR_INPUT, "body: needs `old` and `new`, and may have `suite` and `free_name` (%s)",
				 why.text);
	rename.frees_name = frees_name;
	TRY(change(request->db, &rename, &result));
	http_reply_json(response,
			json_pack("{sb sI}", "joined", result.joined, "alerts_left", (json_int_t)result.alerts_left));
	return NULL;
}

struct error *post_rename_test(struct http_request *request, struct http_response *response)
{
	return rename_with(request, response, rename_test);
}

struct error *post_rename_machine(struct http_request *request, struct http_response *response)
{
	return rename_with(request, response, rename_machine);
}
