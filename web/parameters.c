#include "base/text.h"
#include "db/baseline.h"
#include "db/runs/patch_access.h"
#include "db/runs/runs.h"
#include "views/comparison/comparison.h"
#include "web/handlers.h"

const char *query_text(const struct http_request *request, const char *name)
{
	const char *value = http_query(request, name);
	return value && *value ? value : NULL;
}

struct strings query_texts(const struct http_request *request, const char *name)
{
	struct strings values = { 0 };
	vector_for_each(field, &request->query)
		if (text_equal(field->name, name) && field->value && *field->value)
			vector_push(&values, field->value);
	return values;
}

struct error *query_word(const struct http_request *request, const char *name, const char *const *words, size_t *index)
{
	const char *value = query_text(request, name) ?: words[0];
	AUTO_BUFFER choices = { 0 };
	for (size_t i = 0; words[i]; i++) {
		if (text_equal(value, words[i])) {
			*index = i;
			return NULL;
		}
		buffer_printf(&choices, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
	}
	return error_new(ERR_INPUT, "%s: must be %s, not \"%s\"", name, buffer_text(&choices), value);
}

struct error *query_flag(const struct http_request *request, const char *name, bool *out)
{
	size_t index = 0;
	TRY(query_word(request, name, (const char *const[]){ "false", "true", NULL }, &index));
	*out = index;
	return NULL;
}

struct error *requested_run(const struct http_request *request, struct run_ref *run)
{
	const char *name = http_parameter(request, "run");
	if (text_equal(name, "-"))
		TRY(http_query_required(request, "run", &name));
	return request->patches_only ? patch_run_find(request->db, name, request->machines, run)
				     : run_find_in_suite(request->db, query_text(request, "suite"), name, run);
}

struct error *requested_pair(const struct http_request *request, struct run_ref *before, struct run_ref *after)
{
	const char *earlier = query_text(request, "before"), *baseline = query_text(request, "baseline");
	if (earlier && baseline)
		return error_new(ERR_INPUT, "baseline: give either it or `before`");
	if ((earlier || baseline) && request->patches_only)
		return error_new(ERR_DENIED,
				 "token: with the scope try, it may compare a patch run only with its own base");
	TRY(requested_run(request, after));
	if (earlier)
		return run_find_in_suite(request->db, query_text(request, "suite"), earlier, before);
	if (baseline)
		return baseline_run(request->db, baseline, after->id, before);
	return comparison_previous_run(request->db, after->id, before);
}

struct error *requested_profiles(const struct http_request *request, enum profile_parts parts, struct profile **before,
				 struct profile **after)
{
	const char *test = NULL;
	struct run_ref earlier = { 0 }, later = { 0 };
	TRY(http_query_required(request, "test", &test));
	bool is_alone = false;
	TRY(query_flag(request, "alone", &is_alone));
	TRY(is_alone ? requested_run(request, &later) : requested_pair(request, &earlier, &later));
	SCOPED(error) err = earlier.id ? profile_load(request->db, earlier, test, parts, before) : NULL;
	if (err && !error_is(err, ERR_NOT_FOUND))
		return TAKE(err);
	return profile_load(request->db, later, test, parts, after);
}

struct function_request requested_function(const struct http_request *request, const struct profile *before,
					   const struct profile *after)
{
	return (struct function_request){ .before = before,
					  .after = after,
					  .symbol = query_text(request, "symbol"),
					  .binary = query_text(request, "binary"),
					  .event = query_text(request, "event") };
}
