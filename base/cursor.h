/* cursor.h: the checked reader for bytes from outside. A failed read leaves the cursor and its output alone. */
#pragma once

#include "base/error.h"

struct cursor {
	const uint8_t *data;
	size_t size, pos; /* pos <= size */
	bool swap;	  /* The data's byte order is not ours. */
};

static inline struct cursor cursor_over(struct bytes bytes)
{
	return (struct cursor){ .data = bytes.data, .size = bytes.size };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->size - c->pos;
}

RETURNS_NONNULL __attribute__((cold)) struct error *cursor_cut_short(const struct cursor *c, const char *field);
#define cursor_cut_short(...) error_must_use(NEVER_NULL(cursor_cut_short(__VA_ARGS__)))

MUST_USE static inline struct error *cursor_skip(struct cursor *c, const char *field, uint64_t size)
{
	if (size > cursor_left(c))
		return cursor_cut_short(c, field);
	c->pos += size;
	return NULL;
}

MUST_USE static inline struct error *cursor_bytes(struct cursor *c, const char *field, uint64_t size, struct bytes *out)
{
	TRY(cursor_skip(c, field, size));
	*out = (struct bytes){ c->data + c->pos - size, size };
	return NULL;
}

/* load_u16/32/64 read at any alignment, for hot loops that have checked the bounds once; cursor_u16/32/64 check. */
#define DEFINE_READERS(bits)                                                                                          \
	static inline uint##bits##_t load_u##bits(const uint8_t *at, bool swap)                                       \
	{                                                                                                             \
		uint##bits##_t raw;                                                                                   \
		memcpy(&raw, at, sizeof raw);                                                                         \
		return swap ? __builtin_bswap##bits(raw) : raw;                                                       \
	}                                                                                                             \
	MUST_USE static inline struct error *cursor_u##bits(struct cursor *c, const char *field, uint##bits##_t *out) \
	{                                                                                                             \
		TRY(cursor_skip(c, field, sizeof *out));                                                              \
		*out = load_u##bits(c->data + c->pos - sizeof *out, c->swap);                                         \
		return NULL;                                                                                          \
	}
DEFINE_READERS(16)
DEFINE_READERS(32)
DEFINE_READERS(64)
#undef DEFINE_READERS

MUST_USE static inline struct error *cursor_u8(struct cursor *c, const char *field, uint8_t *out)
{
	TRY(cursor_skip(c, field, 1));
	*out = c->data[c->pos - 1];
	return NULL;
}

/* Unsigned LEB128, which is also protobuf's varint. */
MUST_USE struct error *cursor_varint(struct cursor *c, const char *field, uint64_t *out);
/* The bytes before the next `end`, which is consumed too. */
MUST_USE struct error *cursor_until(struct cursor *c, const char *field, uint8_t end, struct bytes *out);
/* A string that ends in a zero byte. It points into the data. */
MUST_USE struct error *cursor_text(struct cursor *c, const char *field, const char **out);
/* Fails unless `count` items of at least `item_size` bytes could follow. Call it before allocating for them. */
MUST_USE struct error *cursor_expect(const struct cursor *c, const char *field, uint64_t count, size_t item_size);
