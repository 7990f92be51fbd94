/*
 * hotspots_json.h: a hotspot diff as JSON.
 *
 *   "events": [{"name", "main", "before", "after", "ratio", "verdict", "finding", "shift", "shift_is_real",
 *               "unresolved_before", "unresolved_after",
 *               "symbols": [{"binary", "name", "before", "after", "verdict", "finding",
 *                            "ratio", "low", "high", "part", "at_most", "moved_with", "cause"}]}]
 *
 * The `main` event stands for time, and alone counts for the verdict on the test.
 * Costs are periods. `shift` is the ratio by which the test's functions moved together. A symbol's `ratio`, and the
 * 95% interval from `low` to `high`, are what is left after that shift, unless the shift is real. `part` is its part
 * of the test's change: the excess cost as a share of the test's total before. A symbol that is absent from one side
 * has null there, and `at_most` bounds it. `moved_with` names the other end of cost that only moved. `cause` is
 * "more-work", "less-work", "slower" or "faster" where instructions were recorded too. The last three keys are left
 * out where they do not apply. The likeliest culprit comes first.
 */
#pragma once

#include "base/buffer.h"
#include "compare/hotspots.h"

/* Streams "events". `hotspots` may be NULL. Beyond `most_symbols`, only those with a verdict are written. */
void hotspots_write(const struct hotspots *hotspots, size_t most_symbols, struct buffer *out);
/* Streams {"binary", "name", "event", "ratio", "part"} for a symbol of the main event, or null. */
void hotspots_write_culprit(const struct hotspots *hotspots, const struct symbol_change *culprit, const char *key,
			    struct buffer *out);
