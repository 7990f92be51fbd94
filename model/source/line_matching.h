/*
 * line_matching.h: which line of a file's later version each earlier line became, without the text of either.
 *
 * An edit shifts all lines below it. A function's first line gives the shift at its start. From there on, the columns
 * at which a line has code stand in for its text, and the shift changes only where several of them call for it.
 */
#pragma once

#include "base/vector.h"

struct shaped_line {
	uint32_t line;
	uint64_t columns; /* A bit for each, modulo 64. 0 if unknown. */
	uint32_t later;	  /* The result, for an earlier line. 0 if it is gone and another line has its place. */
};

/* By line, each once. */
struct shaped_lines {
	struct shaped_line *items;
	size_t count;
};

/* A function's first line in both versions. */
struct line_anchor {
	uint32_t before, after;
};
struct line_anchors VECTOR_OF(struct line_anchor);

/* Sets `later` in the earlier lines. No two get the same. It sorts the anchors. */
void lines_match(struct shaped_lines before, struct shaped_lines after, struct line_anchors *anchors);
