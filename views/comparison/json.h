/*
 * json.h: a comparison as the JSON of `diff --json` and the API. views/comparison/result.h says what each
 * value means. What is unknown is null, and the keys marked with ? are left out where they do not apply.
 *
 *   {"before", "after": {"id", "suite", "machine", "order", "short_order"?} or {"file"},
 *    "machine_differences": [{"field", "before", "after"}],
 *    "summary": {"tests", "unchanged", "regressed", "improved", "new_failures", "fixed", "failing", "added", "removed",
 *                "same_binary", "common_shift", "too_few_samples", "too_small", "unconfirmed", "inconclusive",
 *                "unreadable", "not_gating",
 *                "speed", "size": {"verdict", "tests", "regressed", "improved", "unconfirmed", "inconclusive"}},
 *    "gate": {"result", "reason", "other_differences"},
 *    "metrics": [{"name", "unit", "aspect", "bigger_is_better", "gates", "tests", "geomean", "low", "high",
 *                 "interval_from_history", "verdict", "confirmed"?, "regressed", "improved", "inconclusive",
 *                 "inconclusive_noise"}],
 *    "functions": [{"binary", "name", "event", "verdict", "ratio", "change", "tests": [NAME]}],
 *    "tests": [{"name", "status", "verdict", "speed", "size", "inconclusive", "muted", "fails_gate", "same_binary",
 *               "has_profile", "culprit": CULPRIT,
 *               "metrics": [{"name", "before", "after", "verdict", "finding", "ratio", "adjusted", "noise",
 *                            "inconclusive", "gates", "confirmed"?, "spark"?}],
 *               "events"?: [EVENT],
 *               "notes": [SENTENCE]}]}
 *
 * "confirmed" is {"ratio", "entries": [{"id", "kind", "ratio"}]}. views/comparison/events_json.h has CULPRIT and EVENT.
 */
#pragma once

#include "base/json.h"
#include "views/comparison/result.h"

/* These append to a stream, as those of base/json_stream.h do. The first writes the whole, the others its parts. */
void comparison_write(const struct comparison *comparison, struct buffer *out);
void comparison_write_side(const struct comparison_side *side, const char *key, struct buffer *out);
void comparison_write_summary(const struct comparison_summary *summary, struct buffer *out);
void comparison_write_test(const struct test_comparison *test, bool with_events, struct buffer *out);

/* The key under which "summary" counts a status. NULL for TEST_PASSED, which it does not count. */
const char *comparison_status_key(enum test_status status);
/* "passed", "failed" or "not-judged". */
const char *gate_result_name(enum gate_result result);

/*
 * For a server's reply. The server may be of another version, so unknown keys are ignored and missing ones taken as
 * unknown. ERR_INPUT if it lacks the later run or the count of regressions, since a gate must not pass on such a reply.
 */
MUST_USE struct error *comparison_read(struct bytes text, struct comparison **out);
