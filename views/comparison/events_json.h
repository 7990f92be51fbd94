/*
 * events_json.h: a test's events and its culprit, within the JSON of views/comparison/json.h.
 *
 *   CULPRIT: as in compare/culprit.h, or null
 *   EVENT: {"name", "unit"?, "main", "before", "after", "ratio", "verdict", "finding", "shift", "shift_is_real",
 *           "unresolved_before", "unresolved_after", "missed_before", "missed_after",
 *           "pmus"?: [{"name", "before", "after"}],
 *           "symbols": [{"binary", "name", "source_file"?, "aliases"?, "before", "after", "verdict", "finding",
 *                        "ratio", "low", "high", "shift", "part", "size_before", "size_after", "same_code",
 *                        "inlined"?, "line"?, "at_most"?, "moved_with"?, "cause"?}]}
 */
#pragma once

#include "base/json.h"
#include "views/comparison/events.h"

/* Appends it to a stream, as an item of an array. */
void event_comparison_write(const struct event_comparison *event, struct buffer *out);

struct aliases aliases_read(const json_t *object, struct arena *arena);
struct culprit culprit_read(const json_t *object, struct arena *arena);
struct event_comparison event_comparison_read(const json_t *object, struct arena *arena);
