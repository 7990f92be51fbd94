#include "web-hooks/build_properties.h"

#include "web-hooks/hook_body.h"

/* Buildbot sends each as [value, source]. */
const json_t *build_property(const json_t *build, const char *const *names, const char **found)
{
	for (; *names; names++) {
		const json_t *value = json_array_get(json_object_get(json_object_get(build, "properties"), *names), 0);
		if (hook_value_is_unset(value))
			continue;
		if (found)
			*found = *names;
		return value;
	}
	return NULL;
}

struct error *build_property_name(const json_t *build, const char *const *names, struct arena *arena, const char **out)
{
	const char *name = NULL;
	const json_t *value = build_property(build, names, &name);
	return error_wrap(hook_read_name(value, name, arena, out), "properties");
}

const json_t *build_source_stamps(const json_t *build)
{
	return json_object_get(json_object_get(build, "buildset"), "sourcestamps");
}
