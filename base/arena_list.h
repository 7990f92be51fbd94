/* arena_list.h: an array of known size in an arena. vector_for_each() walks it. */
#pragma once

#include "base/arena.h"

#define ARENA_LIST(type)      \
	struct {              \
		type *items;  \
		size_t count; \
	}
/* Makes room for `most` zeroed items. arena_list_add() then gives the address of each in turn. */
#define arena_list_init(list, arena, most) ((list)->items = arena_alloc(arena, most, sizeof *(list)->items))
#define arena_list_add(list) (&(list)->items[(list)->count++])
