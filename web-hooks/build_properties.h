/* build_properties.h: looking into an event of Buildbot's HttpStatusPush. The results point into it. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The first of the properties that is set, or NULL. Its name goes to `found`, which may be NULL. */
const json_t *build_property(const json_t *build, const char *const *names, const char **found);
/* The same as a name, kept in the arena. Leaves *out alone if none is set. ERR_INPUT for another type. */
MUST_USE struct error *build_property_name(const json_t *build, const char *const *names, struct arena *arena,
					   const char **out);
/* An array with one for each codebase, or NULL. */
const json_t *build_source_stamps(const json_t *build);
