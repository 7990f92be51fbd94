/* asset.h: files compiled into the program by scripts/embed. */
#pragma once

#include "base/util.h"

/* A list is sorted by name and ends with a NULL name. A zero byte follows each content, outside its size. */
struct asset {
	const char *name; /* Relative to the embedded folder. */
	const uint8_t *start, *end;
};

static inline struct bytes asset_bytes(const struct asset *asset)
{
	return (struct bytes){ asset->start, (size_t)(asset->end - asset->start) };
}

static inline const struct asset *asset_find(const struct asset *list, const char *name)
{
	while (list->name && strcmp(list->name, name) != 0)
		list++;
	return list->name ? list : NULL;
}
