/*
 * comparison.h: two stored runs compared, as the JSON that the CLI and the API share.
 *
 * A verdict is "regressed", "improved" or "unchanged"; a finding gives the reason (compare/verdict.h lists them).
 * A ratio is after / before. A number that is unknown is null.
 *
 *   {"before", "after": {"id", "suite", "machine", "order"},
 *    "machine_differences": [{"field", "before", "after"}],
 *    "summary": {"tests", "regressed", "improved", "unchanged", "new_failures", "fixed", "failing", "added", "removed",
 *                "same_binary", "too_few_samples", "too_small"},
 *    "metrics": [{"name", "unit", "bigger_is_better", "tests", "geomean", "regressed", "improved"}],
 *    "functions": [{"binary", "name", "event", "verdict", "ratio", "change", "tests": [NAME]}],
 *    "tests": [{"name", "status", "verdict", "same_binary", "has_profile",
 *               "culprit": {"binary", "name", "event", "ratio"} or null,
 *               "metrics": [{"name", "before", "after", "verdict", "finding", "ratio", "noise", "spark"}],
 *               "events": [as in views/hotspots_json.h], "notes": [SENTENCE]}]}
 *
 * `status` is "passed", "new-failure", "fixed", "failing", "added" or "removed". A new failure is regressed and a fix
 * improved, and `summary` counts each test under its verdict too. `functions` rolls the changed symbols up over the
 * run, largest first. `tests` starts with the findings, worst first, and goes on by name. A metric's `before` and
 * `after` are the best samples, and `noise` is the relative change that noise alone may explain. `same_binary` is null
 * without hashes. `has_profile` is about the later run.
 */
#pragma once

#include "views/comparison_json.h"

struct db;

struct comparison_query {
	int64_t before, after; /* Run ids. With `before` 0, every test is "added" and "before" is null. */
	const char *test;      /* Only this test, which gives its hotspot diff. ERR_NOT_FOUND if neither run has it. */
	enum comparison_detail detail;
	const char *spark_metric; /* NULL for the suite's main metric, which is first in "metrics". */
};

/* Appends the JSON text to an empty buffer. */
MUST_USE struct error *comparison_write(struct db *db, const struct comparison_query *query, struct buffer *out);
/* The same as a tree, which is several times slower for a whole run. */
MUST_USE struct error *comparison_load(struct db *db, const struct comparison_query *query, json_t **out);

/* The run of the same machine at the previous order. *before is 0 if there is none. */
MUST_USE struct error *comparison_previous_run(struct db *db, int64_t after, int64_t *before);
