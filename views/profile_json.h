/* profile_json.h: a profile as the JSON that the commands and the API share. */
#pragma once

#include "base/json.h"
#include "model/profile.h"

/*
 * Appends one object, under `key` or with NULL as a bare value (base/json_stream.h). Beside file, events, binaries,
 * symbols, below_threshold and unresolved it has origin, threshold, incomplete, lost, notes, has_stacks, and
 * warnings: the sentences of profile_warnings(). An unresolved row has its build_id and remedy, and awaits_symbols if
 * add-symbols can mend it. Rows without cost are left out.
 */
void profile_json_write(const struct profile *profile, const char *key, struct buffer *out);

/* An integer, or a real from 2^63 up, where many readers refuse an integer. */
void profile_json_write_count(struct buffer *out, const char *key, uint64_t value);
/* The keys "samples" and "period". */
void profile_json_write_cost(struct buffer *out, struct cost cost);
