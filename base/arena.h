/* arena.h: many small allocations that are freed together and never move. A zeroed arena is empty. */
#pragma once

#include "base/util.h"

struct arena {
	struct arena_block *newest;
};

/* Zeroed, and aligned for any of our types. */
RETURNS_NONNULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
RETURNS_NONNULL void *arena_copy(struct arena *arena, const void *data, size_t size);
/* Copies exactly `length` bytes and adds the terminator. */
RETURNS_NONNULL char *arena_text_n(struct arena *arena, const char *text, size_t length);
RETURNS_NONNULL PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_clear(struct arena *arena);

/* For clang's analyzer, as in alloc.h. */
#define arena_alloc(...) NEVER_NULL(arena_alloc(__VA_ARGS__))
#define arena_copy(...) NEVER_NULL(arena_copy(__VA_ARGS__))
#define arena_text_n(...) NEVER_NULL(arena_text_n(__VA_ARGS__))
#define arena_printf(...) NEVER_NULL(arena_printf(__VA_ARGS__))

/* NULL for NULL. */
static inline char *arena_text(struct arena *arena, const char *text)
{
	return text ? arena_text_n(arena, text, strlen(text)) : NULL;
}

#define AUTO_ARENA __attribute__((cleanup(arena_clear))) struct arena
