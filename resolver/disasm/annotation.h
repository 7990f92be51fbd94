/*
 * annotation.h: one or two versions of a function, instruction by instruction, as the CLI and the API give them.
 *
 *   {"name", "event", "unit", "events": [NAME],
 *    "before", "after": null or {"binary", "name", "raw_name", "address", "size", "samples", "period", "note"},
 *    "same_code": true, false, or null if that is unknown,
 *    "rows": [{"change": "same", "changed", "removed" or "added", or null if that is unknown,
 *              "before", "after": null or {"address", "text", "data", "target", "file", "line", "samples", "period"}}]}
 *
 * Addresses are strings such as "0x4005d0". "target" is where a direct branch or call goes, or null; "data" is true
 * in a literal pool; "note" says why a side's disassembly is absent or partial, or is null. A single version is the
 * "after" side.
 *
 * A giant function is abridged (resolver/disasm/excerpt.h). Then its side also has "omitted": {"bytes", "samples",
 * "period"}, and a note that says the same. An entry in "rows" that stands for a range which is left out has
 * "omitted", its size in bytes, and the range's cost. "same_code" and "change" are then null for what was not
 * compared. Cold rows are folded into such entries on request, and their row has "folded", their number. With source
 * text at hand, an instruction has "source".
 *
 * If a part was asked for, its instructions have "marked": true, and a side has "marked": {"instructions", "samples",
 * "period"}.
 */
#pragma once

#include "resolver/disasm/alignment.h"

struct annotated_version {
	struct profile_pick pick;
	struct listing *listing;   /* NULL if the side lacks the symbol. */
	const char *omission_note; /* A sentence on what is left out, or NULL. */
	uint64_t omitted_bytes;
	struct cost omitted_cost;
	bool has_marks; /* A part was asked for, whose instructions the next two sum up. */
	size_t marked_count;
	struct cost marked_cost;
};

/* It points into the profiles, which must outlive it. */
struct annotation {
	struct annotated_version before, after;
	bool is_aligned;
	enum change change; /* Of the whole: CHANGE_NONE, CHANGE_CHANGED or CHANGE_UNKNOWN. */
	struct aligned_rows rows;
};

/* One side may lack its symbol. The profiles need their hits and code. */
MUST_USE struct error *annotation_new(struct profile_pick before, struct profile_pick after, struct annotation **out);
/* The later version if there is one, and else the earlier. */
const struct annotated_version *annotation_latest(const struct annotation *annotation);
/* Appends the JSON. */
void annotation_write(const struct annotation *annotation, struct buffer *out);
void annotation_free(struct annotation *annotation);
DEFINE_DROP(annotation, annotation_free)
