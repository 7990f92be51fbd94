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

struct annotation_request {
	/* Either may be NULL. They need their hits and code. */
	const struct profile *before, *after;
	/* A name as shown or raw, or else a part that only one name has. NULL means the hottest function. */
	const char *symbol;
	/* These choose among functions of one name; the hottest is taken otherwise. */
	const char *binary; /* A path or a file's name, or NULL. */
	uint64_t address;   /* The function's start on either side, or 0. */
	const char *event;  /* NULL means the first that has samples in the function. */
};

/* The other side's function is matched by identity. ERR_NOT_FOUND names what there is to choose from. */
MUST_USE struct error *annotation_json(const struct annotation_request *request, json_t **out);
