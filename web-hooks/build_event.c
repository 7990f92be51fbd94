#include "web-hooks/build_event.h"

#include <strings.h>

#include "ingest/sources/file_names.h"
#include "web-hooks/build_properties.h"
#include "web-hooks/build_source.h"

enum { BUILD_SKIPPED = 3, BUILD_RETRY = 5, BUILD_CANCELLED = 6 };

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
				TRY(hook_add_url(url, "steps", &seen, out));
		}
	}
	out->urls_are_links = true;
	return NULL;
}

static struct error *read_artifacts(const json_t *build, struct hook_request *out)
{
	const char *name = NULL;
	const json_t *value =
		build_property(build, NAMES("perfledger_url", "artifact_url", "artifacts_url", "artifact_urls"), &name);
	return value ? error_wrap(hook_read_urls(value, name, out), "properties") : read_step_links(build, out);
}

static struct error *read_machine(const json_t *build, struct hook_request *out)
{
	TRY(build_property_name(build, NAMES("perfledger_machine", "lnt_machine", "machine", "buildername"),
				&out->arena, &out->labels.machine));
	if (!out->labels.machine)
		out->labels.machine = arena_text(&out->arena, json_get_text(json_object_get(build, "builder"), "name"));
	return out->labels.machine ? NULL : error_new(ERR_INPUT, "builder.name: a value is required");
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
	TRY(build_source_read(body, &out->arena, &out->labels));
	TRY(build_property_name(body, NAMES("perfledger_suite", "lnt_suite"), &out->arena, &out->labels.suite));
	TRY(build_property_name(body, NAMES("perfledger_merge"), &out->arena, &out->labels.merge));
	/*
	 * Build ids repeat between masters, and after a master's database is reset, so the URL and the time are added.
	 */
	out->event =
		arena_printf(&out->arena, "buildbot %" JSON_INTEGER_FORMAT " %.0f %s", json_integer_value(id),
			     json_number_value(json_object_get(body, "started_at")), json_get_text(body, "url") ?: "");
	return NULL;
}
