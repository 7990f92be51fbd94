/*
 * division.h: one or two versions of a function, divided by inlined function, by source line or by loop. All its
 * clones and cold parts count, unless the request is for the exact symbol. Its JSON:
 *
 *   {"name", "binary", "event", "events": [NAME], "by", "notes": [SENTENCE],
 *    "before", "after": null or {"samples", "period"},
 *    "parts": [{"name", "earlier_name", "before", "after", "difference", "samples": {"before", "after"},
 *               "inclusive": {"before", "after"}, "file", "line", "source"}]}
 *
 * A part's "before" and "after" are periods, which add up to the function's. "inclusive" adds the parts that lie within
 * it. A single version is the "after" side, and then all that is about the earlier one is null.
 */
#pragma once

#include "model/functions/function_choice.h"
#include "model/functions/function_pieces.h"
#include "model/source/parts.h"

enum division_kind { BY_INLINE, BY_LINE, BY_LOOP, DIVISION_KINDS };
/* Ends with NULL. */
extern const char *const division_kind_names[];

/* It points into the profiles, which must outlive it. */
struct division {
	enum division_kind kind;
	struct pairing pairing; /* A single profile is on both of its sides. */
	const struct paired_symbol *function;
	const char *name; /* The function's, or the exact symbol's. */
	bool is_exact;
	struct function_piece piece; /* All that counts, if `is_exact`. */
	bool has_side[SIDES];
	struct event_sum event[SIDES];
	const char *event_name;

	/* The rest is set by division_fill(). */
	struct source_map map;
	struct parts parts;
	struct cost total[SIDES];
	struct strings notes;
};

/* Chooses the function and the event. The profiles need their hits. */
MUST_USE struct error *division_new(const struct function_request *request, enum division_kind kind,
				    struct division **out);
/* Whether division_fill() reads the code of the symbol with this index. */
bool division_needs_code(const struct division *division, enum side side, size_t symbol);
MUST_USE struct error *division_fill(struct division *division);
/* Appends the JSON. */
void division_write(const struct division *division, struct buffer *out);
void division_free(struct division *division);
DEFINE_DROP(division, division_free)
