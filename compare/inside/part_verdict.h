/* part_verdict.h: whether a part of a function changed by more than chance and the machine explain. */
#pragma once

#include "compare/hotspots.h"

/* `function` is that function's change in `event`, and `part_count` how many of its parts are judged. */
enum verdict part_verdict(const struct event_change *event, const struct symbol_change *function,
			  const struct cost costs[SIDES], size_t part_count);
