#include "web-hooks/hook_body.h"

#include <strings.h>

#include "base/names.h"
#include "base/text.h"
#include "ingest/sources/file_names.h"

enum { BUILD_SKIPPED = 3, BUILD_RETRY = 5, BUILD_CANCELLED = 6 };

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

void hook_request_clear(struct hook_request *request)
{
	vector_clear(&request->urls);
	arena_clear(&request->arena);
}

static bool is_unset(const json_t *value)
{
	return !value || json_is_null(value) || text_equal(json_string_value(value), "");
}

/* A revision or build number often comes as an integer. A fraction is refused, since 1.10 would turn into 1.1. */
static struct error *read_name(const json_t *value, const char *field, struct arena *arena, const char **out)
{
	if (is_unset(value))
		return NULL;
	if (json_is_integer(value))
		*out = arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_string(value))
		*out = arena_text(arena, json_string_value(value));
	else
		return error_new(ERR_INPUT, "%s: must be a string", field);
	return NULL;
}

static struct error *add_url(const char *url, const char *field, struct names *seen, struct hook_request *out)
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

static struct error *read_urls(const json_t *value, const char *field, struct hook_request *out)
{
	AUTO_NAMES seen = { 0 };
	if (!json_is_array(value))
		return add_url(json_string_value(value), field, &seen, out);
	for (size_t i = 0; i < json_array_size(value); i++)
		TRY(add_url(json_string_value(json_array_get(value, i)), field, &seen, out));
	return NULL;
}

struct error *hook_read_run(const json_t *body, struct hook_request *out)
{
	const json_t *url = json_object_get(body, "url");
	if (!is_unset(url))
		TRY(read_urls(url, "url", out));
	TRY(read_name(json_object_get(body, "machine"), "machine", &out->arena, &out->machine));
	TRY(read_name(json_object_get(body, "order"), "order", &out->arena, &out->order));
	TRY(read_name(json_object_get(body, "suite"), "suite", &out->arena, &out->suite));
	TRY(read_name(json_object_get(body, "merge"), "merge", &out->arena, &out->merge));
	const char *missing = !out->urls.count ? "url" : !out->machine ? "machine" : !out->order ? "order" : NULL;
	return missing ? error_new(ERR_INPUT, "%s: a value is required", missing) : NULL;
}

/* The first of the properties that is set, and its name. Buildbot sends each as [value, source]. */
static const json_t *find_property(const json_t *build, const char *const *names, const char **found)
{
	for (; *names; names++) {
		const json_t *value = json_array_get(json_object_get(json_object_get(build, "properties"), *names), 0);
		if (!is_unset(value)) {
			*found = *names;
			return value;
		}
	}
	return NULL;
}

static struct error *read_property(const json_t *build, const char *const *names, struct arena *arena, const char **out)
{
	const char *name = NULL;
	const json_t *value = find_property(build, names, &name);
	return error_wrap(read_name(value, name, arena, out), "properties");
}

static bool looks_like_results(const char *url)
{
	static const char *const endings[] = { ".tar", ".tgz", ".zip", ".json", ".plist", ".perf_data", ".data" };
	AUTO_FREE char *path = xstrndup(url, strcspn(url, "?#"));
	AUTO_FREE char *plain = name_without_compression(path);
	size_t length = strlen(plain ?: path);
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		size_t size = strlen(endings[i]);
		if (length > size && strncasecmp(url + length - size, endings[i], size) == 0)
			return true;
	}
	return false;
}

static struct error *read_step_links(const json_t *build, struct hook_request *out)
{
	AUTO_NAMES seen = { 0 };
	const json_t *steps = json_object_get(build, "steps");
	for (size_t i = 0; i < json_array_size(steps); i++) {
		const json_t *links = json_object_get(json_array_get(steps, i), "urls");
		for (size_t j = 0; j < json_array_size(links); j++) {
			const char *url = json_get_text(json_array_get(links, j), "url");
			if (url && looks_like_results(url))
				TRY(add_url(url, "steps", &seen, out));
		}
	}
	out->urls_are_links = true;
	return NULL;
}

static struct error *read_artifacts(const json_t *build, struct hook_request *out)
{
	const char *name = NULL;
	const json_t *value =
		find_property(build, NAMES("perfledger_url", "artifact_url", "artifacts_url", "artifact_urls"), &name);
	return value ? error_wrap(read_urls(value, name, out), "properties") : read_step_links(build, out);
}

static struct error *read_machine(const json_t *build, struct hook_request *out)
{
	TRY(read_property(build, NAMES("perfledger_machine", "lnt_machine", "machine", "buildername"), &out->arena,
			  &out->machine));
	if (!out->machine)
		out->machine = arena_text(&out->arena, json_get_text(json_object_get(build, "builder"), "name"));
	return out->machine ? NULL : error_new(ERR_INPUT, "builder.name: a value is required");
}

static struct error *read_order(const json_t *build, struct hook_request *out)
{
	TRY(read_property(build, NAMES("perfledger_order", "run_order", "llvm_project_revision", "order"), &out->arena,
			  &out->order));
	/* With several codebases, got_revision is a map, and nothing says which of them is being measured. */
	const char *name;
	if (!out->order)
		out->order =
			arena_text(&out->arena, json_string_value(find_property(build, NAMES("got_revision"), &name)));
	if (!out->order)
		TRY(read_property(build, NAMES("revision"), &out->arena, &out->order));
	const json_t *stamps = json_object_get(json_object_get(build, "buildset"), "sourcestamps");
	if (!out->order && json_array_size(stamps) == 1)
		TRY(read_name(json_object_get(json_array_get(stamps, 0), "revision"), "revision", &out->arena,
			      &out->order));
	if (!out->order)
		return error_new(ERR_INPUT, "properties: the build has no single revision; set perfledger_order");
	return NULL;
}

/* A failed build is pulled, since one failing test fails the build. An unfinished, skipped or cancelled one is not. */
static const char *reason_to_ignore(const json_t *build)
{
	json_int_t result = json_integer_value(json_object_get(build, "results"));
	if (json_is_false(json_object_get(build, "complete")))
		return "the build has not finished";
	if (result == BUILD_SKIPPED || result == BUILD_RETRY || result == BUILD_CANCELLED)
		return "the build was skipped, cancelled or is to be retried";
	return NULL;
}

struct error *hook_read_buildbot(const json_t *body, struct hook_request *out)
{
	const json_t *id = json_object_get(body, "buildid");
	if (!json_is_integer(id))
		return error_new(ERR_INPUT, "buildid: a number is required; is this an event of HttpStatusPush?");
	if (!json_is_boolean(json_object_get(body, "complete")))
		return error_new(ERR_INPUT, "complete: true or false is required");
	out->ignored = reason_to_ignore(body);
	if (out->ignored)
		return NULL;
	TRY(read_artifacts(body, out));
	if (out->urls.count == 0) {
		out->ignored = "the build has no perfledger_url property, and no step links to results";
		return NULL;
	}
	TRY(read_machine(body, out));
	TRY(read_order(body, out));
	TRY(read_property(body, NAMES("perfledger_suite", "lnt_suite"), &out->arena, &out->suite));
	TRY(read_property(body, NAMES("perfledger_merge"), &out->arena, &out->merge));
	/*
	 * Build ids repeat between masters, and after a master's database is reset, so the URL and the time are added.
	 */
	out->event =
		arena_printf(&out->arena, "buildbot %" JSON_INTEGER_FORMAT " %.0f %s", json_integer_value(id),
			     json_number_value(json_object_get(body, "started_at")), json_get_text(body, "url") ?: "");
	return NULL;
}
