/* aspect.h: whether a metric measures speed or size. The two get separate verdicts. */
#pragma once

#include "base/util.h"

enum aspect { ASPECT_SPEED, ASPECT_SIZE, ASPECTS };

/*
 * A size has a unit of bytes or, failing a unit of time, a word such as "size", "bytes" or "memory" in its name. All
 * else counts as speed, and so does whatever is better when bigger. `unit` may be NULL.
 */
enum aspect metric_aspect(const char *name, const char *unit, bool bigger_is_better);

/* "speed" or "size". */
static inline const char *aspect_name(enum aspect aspect)
{
	return aspect == ASPECT_SIZE ? "size" : "speed";
}
