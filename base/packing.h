/* packing.h: writes and reads a compact binary form made of varints, texts and runs of bytes. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vector.h"

/* `text` may be NULL. */
static inline void pack_text(struct buffer *out, const char *text)
{
	buffer_add_byte(out, text != NULL);
	if (text)
		buffer_add(out, text, strlen(text) + 1);
}

/* Their count, and then each. */
static inline void pack_texts(struct buffer *out, struct strings texts)
{
	buffer_add_varint(out, texts.count);
	vector_for_each(text, &texts)
		pack_text(out, *text);
}

static inline void pack_bytes(struct buffer *out, struct bytes bytes)
{
	buffer_add_varint(out, bytes.size);
	buffer_add(out, bytes.data, bytes.size);
}

static inline void pack_signed(struct buffer *out, int64_t value)
{
	buffer_add_varint(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline void pack_double(struct buffer *out, double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof bits);
	buffer_add_varint(out, bits);
}

/* Keeps the first error, and from then on reads zeros. So a caller can read all fields and check for an error once. */
struct unpacker {
	struct cursor cursor;
	struct error *error;
};

uint64_t unpack_number(struct unpacker *in);
int64_t unpack_signed(struct unpacker *in);
/* A number below `limit`. */
uint64_t unpack_index(struct unpacker *in, uint64_t limit);
/* A count of items that take at least `item_size` bytes each. */
size_t unpack_count(struct unpacker *in, size_t item_size);
/* These point into the packed bytes. Only the second may give NULL. */
const char *unpack_text(struct unpacker *in);
const char *unpack_optional_text(struct unpacker *in);
struct bytes unpack_bytes(struct unpacker *in);
/* The first error, or one for bytes that are left over. */
MUST_USE struct error *unpack_finish(struct unpacker *in, const char *what);

static inline double unpack_double(struct unpacker *in)
{
	uint64_t bits = unpack_number(in);
	double value;
	memcpy(&value, &bits, sizeof value);
	return value;
}
