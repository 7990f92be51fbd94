/*
 * division.h: one or two versions of a function, divided by inlined function, by source line or by loop. All its
 * clones and cold parts count, unless the request is for the exact symbol. Its JSON:
 *
 *   {"name", "binary", "event", "unit", "events": [NAME], "by", "notes": [SENTENCE], "unknown",
 *    "before", "after": null or {"samples", "period"},
 *    "parts": [{"name", "earlier_name", "before", "after", "difference", "verdict", "only", "folded",
 *               "samples": {"before", "after"}, "inclusive": {"before", "after"}, "file", "line", "source"}]}
 *
 * A part's "before" and "after" are periods, which add up to the function's. "inclusive" adds the parts that lie within
 * it. A single version is the "after" side, and then all that is about the earlier one is null.
 * "verdict" is also null if the sides cannot be divided alike. "only" names the one side that has code for the part.
 * "unknown" is present if a side may lack only the function's name, and names it. Its zeros then mean nothing.
 */
#pragma once

#include "compare/hotspots.h"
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
	bool is_unknown[SIDES]; /* See model/functions/hidden_function.h. */
	struct event_sum event[SIDES];
	const char *event_name;

	/* The rest is set by division_fill(). */
	struct source_map map;
	struct parts parts;
	struct cost total[SIDES];
	struct strings notes;
	size_t part_count; /* Before any are folded. */
	/* The function's change within its test. NULL unless the sides' parts can be compared. */
	struct hotspots *hotspots;
	const struct event_change *event_change;
	const struct symbol_change *change;
};

static inline bool division_knows_both(const struct division *division)
{
	return division->has_side[BEFORE] && !division->is_unknown[BEFORE] && !division->is_unknown[AFTER];
}

/* Chooses the function and the event. The profiles need their hits. */
MUST_USE struct error *division_new(const struct function_request *request, enum division_kind kind,
				    struct division **out);
/* Whether division_fill() reads the code of the symbol with this index. */
bool division_needs_code(const struct division *division, enum side side, size_t symbol);
MUST_USE struct error *division_fill(struct division *division);
/* These two are for a filled division, and the second for one that has a `change`. */
struct part_request division_part_request(const struct division *division);
enum verdict division_verdict(const struct division *division, const struct part *part);
/* Appends the JSON. */
void division_write(const struct division *division, struct buffer *out);
void division_free(struct division *division);
DEFINE_DROP(division, division_free)
