#include "base/text.h"
#include "model/profile_pack.h"
#include "views/call_tree.h"
#include "views/comparison/comparison.h"
#include "views/function_detail.h"
#include "views/function_tests.h"
#include "views/top.h"
#include "web/handlers.h"

struct error *get_stacks(struct http_request *request, struct http_response *response)
{
	SCOPED(profile) before = NULL;
	SCOPED(profile) after = NULL;
	TRY(requested_profiles(request, PROFILE_STACKS, &before, &after));
	SCOPED(comparison) comparison = NULL;
	if (before && before->calls.count && after->calls.count) {
		struct comparison_query query = { .test = query_text(request, "test") };
		TRY(requested_pair(request, &query.before, &query.after));
		TRY(comparison_load(request->db, &query, &comparison));
	}
	response->content_type = HTTP_JSON;
	return call_tree_write(before, after, comparison ? comparison->tests.items : NULL, query_text(request, "event"),
			       &response->body);
}

/* Where the later run has no profile of the test, the earlier one's is shown alone. */
struct error *get_function(struct http_request *request, struct http_response *response)
{
	SCOPED(profile) before = NULL;
	SCOPED(profile) after = NULL;
	SCOPED(error) err = requested_profiles(request, PROFILE_STACKS, &before, &after);
	if (err && !(before && error_is(err, ERR_NOT_FOUND)))
		return TAKE(err);
	struct function_request wanted = requested_function(request, before, after);
	response->content_type = HTTP_JSON;
	return function_detail_write(&wanted, &response->body);
}

/* For the commands, which then print and annotate it as they do any other profile. */
struct error *get_packed_profile(struct http_request *request, struct http_response *response)
{
	const char *format = query_text(request, "format") ?: PROFILE_PACK_FORMAT;
	if (!text_equal(format, PROFILE_PACK_FORMAT))
		return error_new(ERR_INPUT,
				 "format: this server packs profiles in format " PROFILE_PACK_FORMAT
				 ", not %s: use the same version of perfledger as it does",
				 format);
	bool with_code = false, with_stacks = false;
	struct run_ref run = { 0 };
	SCOPED(profile) profile = NULL;
	TRY(query_flag(request, "code", &with_code));
	TRY(query_flag(request, "stacks", &with_stacks));
	TRY(requested_run(request, &run));
	enum profile_parts parts = (with_code ? PROFILE_CODE : 0) | (with_stacks ? PROFILE_STACKS : 0);
	TRY(profile_load(request->db, run, query_text(request, "test"), parts, &profile));
	response->content_type = "application/octet-stream";
	profile_pack(profile, &response->body);
	return NULL;
}

struct error *get_function_tests(struct http_request *request, struct http_response *response)
{
	struct function_tests_query query = { .event = query_text(request, "event"),
					      .test = query_text(request, "test"),
					      .binary = query_text(request, "binary") };
	TRY(http_query_required(request, "symbol", &query.symbol));
	TRY(requested_run(request, &query.run));
	json_t *tests = NULL;
	TRY(function_tests_load(request->db, &query, &tests));
	http_reply_json(response, tests);
	return NULL;
}

struct error *get_top(struct http_request *request, struct http_response *response)
{
	struct top_query query = { .event = query_text(request, "event") };
	size_t sort = 0;
	SCOPED(top_report) report = NULL;
	TRY(query_word(request, "sort", top_sort_names, &sort));
	query.sort = (enum top_sort)sort;
	TRY(http_query_integer(request, "limit", 0, INT32_MAX, &query.limit));
	TRY(requested_run(request, &query.run));
	TRY(top_report_load(request->db, &query, &report));
	response->content_type = HTTP_JSON;
	top_report_write(report, &response->body);
	buffer_add_byte(&response->body, '\n');
	return NULL;
}
