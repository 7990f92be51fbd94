/* arena.h: many small allocations that are freed together and never move. A zeroed arena is empty. */
#pragma once

#include "base/util.h"

struct arena {
	struct arena_block *newest;
};

/* Zeroed, and aligned for any of our types. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
/* NULL for NULL. */
char *arena_text(struct arena *arena, const char *text);
/* Copies exactly `length` bytes and adds the terminator. */
char *arena_text_n(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_clear(struct arena *arena);

#define AUTO_ARENA __attribute__((cleanup(arena_clear))) struct arena
