/* step_matching.h: brings a timeline's stored entries in line with those that a search has found. */
#pragma once

#include "compare/history/entries.h"
#include "db/analysis/timeline.h"

/* The entries at the orders [from, to) are updated. The search's first column is the order `first`. */
struct window {
	size_t first, from, to;
	bool is_last; /* Then it also has the recent entries of a test that seldom runs, which lie further back. */
};

static inline bool window_has(const struct window *window, const struct step *step)
{
	size_t index = step->kind == KIND_DRIFT ? step->last : step->at;
	return index >= (window->is_last && step->is_recent ? window->first : window->from) && index < window->to;
}

/*
 * The entries' columns have been turned into indexes of orders, and each test is named by its id. One that is found
 * again keeps its id, and so its triage. One that is not is withdrawn, unless it is confirmed or triaged: then it
 * stays, and is fixed if its series is back at the old level.
 */
void steps_match(struct timeline *timeline, const struct window *window, const struct entry_search *search);
/* After the last window: marks the regressions that later improvements have undone. */
void steps_mark_fixed(struct timeline *timeline);
