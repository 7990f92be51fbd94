/* run.h: one stored run with its tests and profiles. RUN is as in db/runs.h. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct db;

struct show_query {
	int64_t run;
	const char *test;      /* Only this one, or NULL. ERR_NOT_FOUND if the run lacks it. */
	bool without_profiles; /* Leaves the key "profile" out. */
};

/*
 * Appends {"run": RUN with "fields" and "machine_fields",
 *          "tests": [{"name", "metrics": {NAME: [VALUE]}, "has_profile", "profile_error", "profile"}]}
 * to an empty buffer. `profile` is as in views/profile_json.h, or null.
 */
MUST_USE struct error *run_show(struct db *db, const struct show_query *query, struct buffer *out);
