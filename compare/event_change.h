/* event_change.h: the stages of comparing one event in two profiles. */
#pragma once

#include "compare/hotspots.h"

/* A change below this share of the test does not matter. */
#define LEAST_SHARE 0.005

/* Fills in the event, but for its verdict, and its symbols. They are in the pairing's order, and in its arena. */
void event_compare_symbols(struct pairing *pairing, struct paired_event paired, const struct hotspot_hints *hints,
			   struct event_change *event);
/* Marks as moved, and so as unchanged, the symbols whose cost only went to others or came from them. */
void event_find_moves(struct event_change *event);
