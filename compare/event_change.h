/* event_change.h: the stages of a hotspot diff for one event. */
#pragma once

#include "compare/hotspots.h"

/* A change below this share of the test does not matter. */
#define LEAST_SHARE 0.005

/* Fills in the event and its symbols, in the pairing's order and arena, but for the event's verdict. */
void event_compare_symbols(struct pairing *pairing, struct paired_event paired, const struct hotspot_hints *hints,
			   struct event_change *event);
/* Takes the verdict from symbols whose cost only went to, or came from, others. */
void event_find_moves(struct event_change *event);
