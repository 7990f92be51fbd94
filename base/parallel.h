/* parallel.h: one loop spread over the cores. */
#pragma once

#include "base/util.h"

/* How many threads parallel_for() uses at most. */
size_t parallel_width(void);

/*
 * Calls step(context, index, lane) once for each index below `count`, handing indexes out in order, and returns when
 * all are done. No two calls with the same lane (below parallel_width()) run at once, so a lane can index scratch
 * space. A loop started from inside another runs on the calling thread alone, as lane 0.
 */
void parallel_for(size_t count, void (*step)(void *context, size_t index, size_t lane), void *context);
