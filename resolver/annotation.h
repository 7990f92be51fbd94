/*
 * annotation.h: one or two versions of a function, instruction by instruction, as the CLI and the API give them.
 *
 *   {"name", "event", "events": [NAME],
 *    "before", "after": null or {"binary", "name", "raw_name", "address", "size", "samples", "period", "note"},
 *    "same_code": true, false, or null unless both sides have code,
 *    "rows": [{"change": "same", "changed", "removed" or "added", or null unless both sides have code,
 *              "before", "after": null or {"address", "text", "data", "target", "file", "line", "samples", "period"}}]}
 *
 * Addresses are strings such as "0x4005d0". "target" is where a direct branch or call goes, or null; "data" is true
 * in a literal pool; "note" says why a side has no disassembly, or is null. A single version is the "after" side.
 */
#pragma once

#include "base/json.h"
#include "resolver/profile.h"

/* One side may lack its symbol. The profiles need their hits and code. */
MUST_USE struct error *annotation_json(struct profile_pick before, struct profile_pick after, json_t **out);
