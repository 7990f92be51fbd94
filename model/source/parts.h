/* parts.h: a function's cost by inlined function or by source line, in one profile or two. */
#pragma once

#include "model/source/source_map.h"

#define NO_LINE_NAME "(no line)"
/* Before a part's name, it says that only the earlier side has it. */
#define EARLIER_PREFIX "earlier "

struct part {
	const char *name;
	const char *earlier_name; /* If the earlier side has it under another name. */
	bool present[SIDES];	  /* The side has code for it, sampled or not. */
	struct cost own[SIDES];	  /* Over all parts, these add up to the function's cost. */
	struct cost whole[SIDES]; /* With the parts that lie within it. */

	uint32_t function; /* For an inlined function, and else NO_FUNCTION. */
	const char *path;  /* On the later side that has it. NULL if unknown. */
	uint32_t line;
	const char *source; /* The text of that line, if a caller has set it. */
	size_t folded;	    /* If not 0, a caller has put it in the place of so many parts. */
};

/* Only those that were sampled, the largest change first. A zeroed list is empty. */
struct parts {
	struct arena arena;
	VECTOR(struct part) list;
};

/* The frames of one owner, in one event. */
struct part_request {
	const struct source_map *map;
	uint32_t owner;
	const char *name;	       /* For what is not inlined. */
	const struct event_sum *event; /* For each side. */
};

/* Each fills an empty list, which points into the map and the profiles. */

/* An instruction belongs to the innermost function, the first that `addr2line -i` names. */
void parts_by_inline(const struct part_request *request, struct parts *out);
/* The same for lines, which are named FILE:LINE. Lines that an edit shifted are paired by line_matching.h. */
void parts_by_line(const struct part_request *request, struct parts *out);
/*
 * The lines of one function alone. What was inlined into it counts for the line of that call. NO_FUNCTION means the
 * owner's own function.
 */
void parts_by_line_of(const struct part_request *request, uint32_t function, struct parts *out);

/* The lines that parts_by_line() pairs, sampled or not. The paths are the earlier side's, and point into the map. */
struct line_move {
	const char *path;
	uint32_t line, later;
};
struct line_moves VECTOR_OF(struct line_move);

/* The caller clears the vector. */
struct line_moves line_moves_find(const struct part_request *request);
/* What a line of the earlier side became. 0 if it is gone or unknown. */
uint32_t line_moved_to(const struct line_moves *moves, struct code_line source);

/* For whoever fills a list: adds the cost that belongs to no other part. */
void parts_add_rest(struct parts *parts, const char *name, const struct cost costs[SIDES]);
/* The last step of filling a list: drops the parts without cost, and sorts the others. */
void parts_finish(struct parts *parts);
void parts_clear(struct parts *parts);
#define AUTO_PARTS __attribute__((cleanup(parts_clear))) struct parts

static inline double part_change(const struct cost costs[SIDES])
{
	return (double)costs[AFTER].period - (double)costs[BEFORE].period;
}
