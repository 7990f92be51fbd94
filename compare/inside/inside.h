/* inside.h: what the functions' instructions and debug information add to a comparison of two profiles. */
#pragma once

#include "compare/hotspots.h"
#include "model/source/source_map.h"

/* For each symbol of each side, whether its code can change or sharpen this comparison. False if none can. */
bool inside_choose_code(const struct hotspots *hotspots, bool *wanted[SIDES]);

/*
 * Credits each function that one side inlines, and the other calls, with its cost within its hosts. That changes the
 * pairing's costs, so it returns whether the events must be measured again. The map's owners are the pairing's symbols.
 */
bool inside_follow_inlining(struct hotspots *hotspots, struct source_map *map);

/* Sets the `place` of the main event's symbols that have a verdict, where one part of them explains it. */
void inside_find_places(struct hotspots *hotspots, const struct source_map *map);
