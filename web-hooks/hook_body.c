#include "web-hooks/hook_body.h"

#include "base/text.h"
#include "formats/report/date.h"
#include "web-hooks/refs.h"

void hook_request_clear(struct hook_request *request)
{
	vector_clear(&request->urls);
	arena_clear(&request->arena);
}

bool hook_value_is_unset(const json_t *value)
{
	return !value || json_is_null(value) || text_equal(json_string_value(value), "");
}

/* A revision or build number often comes as an integer. A fraction is refused, since 1.10 would turn into 1.1. */
struct error *hook_read_name(const json_t *value, const char *field, struct arena *arena, const char **out)
{
	if (hook_value_is_unset(value))
		return NULL;
	if (json_is_integer(value))
		*out = arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_string(value))
		*out = arena_text(arena, json_string_value(value));
	else
		return error_new(ERR_INPUT, "%s: must be a string", field);
	return NULL;
}

struct error *hook_add_url(const char *url, const char *field, struct names *seen, struct hook_request *out)
{
	if (!url || !*url)
		return error_new(ERR_INPUT, "%s: must be a URL or a list of URLs", field);
	if (names_add(seen, url) < out->urls.count)
		return NULL;
	if (out->urls.count == MOST_HOOK_URLS)
		return error_new(ERR_LIMIT, "%s: more than %d URLs", field, MOST_HOOK_URLS);
	vector_push(&out->urls, arena_text(&out->arena, url));
	return NULL;
}

struct error *hook_read_urls(const json_t *value, const char *field, struct hook_request *out)
{
	AUTO_NAMES seen = { 0 };
	if (!json_is_array(value))
		return hook_add_url(json_string_value(value), field, &seen, out);
	for (size_t i = 0; i < json_array_size(value); i++)
		TRY(hook_add_url(json_string_value(json_array_get(value, i)), field, &seen, out));
	return NULL;
}

struct error *hook_read_time(const json_t *value, const char *field, double *out)
{
	const char *text = json_string_value(value);
	if (json_is_number(value))
		*out = json_number_value(value);
	else if (!hook_value_is_unset(value) && !(text && date_parse_or_seconds(text, out)))
		return error_new(ERR_INPUT, "%s: must be seconds since 1970, or a date such as 2026-01-31T02:00:00Z",
				 field);
	return NULL;
}

struct error *hook_read_run(const json_t *body, struct hook_request *out)
{
	struct run_labels *labels = &out->labels;
	const struct {
		const char *field, **value;
	} names[] = {
		{ "machine", &labels->machine }, { "order", &labels->order },	{ "suite", &labels->suite },
		{ "merge", &labels->merge },	 { "branch", &labels->branch }, { "try", &labels->try_label },
		{ "against", &labels->against },
	};
	const json_t *url = json_object_get(body, "url");
	if (!hook_value_is_unset(url))
		TRY(hook_read_urls(url, "url", out));
	for (size_t i = 0; i < COUNT_OF(names); i++)
		TRY(hook_read_name(json_object_get(body, names[i].field), names[i].field, &out->arena, names[i].value));
	TRY(hook_read_time(json_object_get(body, "commit_time"), "commit_time", &labels->commit_time));
	/* A script with an unset variable would otherwise put its patch into the history. */
	if (text_equal(json_get_text(body, "try"), ""))
		return error_new(ERR_INPUT, "try: must be a label; leave it out, or give null, for an ordinary run");

	struct ref_meaning ref = ref_read(&out->arena, labels->branch);
	labels->branch = ref.branch;
	labels->try_label = labels->try_label ?: ref.patch;
	labels->order = labels->order ?: ref.tag;
	const char *missing = !out->urls.count			     ? "url"
			      : !labels->machine		     ? "machine"
			      : !labels->order && !labels->try_label ? "order"
								     : NULL;
	return missing ? error_new(ERR_INPUT, "%s: a value is required", missing) : NULL;
}
