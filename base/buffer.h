/* buffer.h: bytes or text under construction. A zeroed buffer is empty. */
#pragma once

#include "base/util.h"

struct buffer {
	uint8_t *data;
	size_t size, capacity;
};

/* Room for `size` more bytes, which the caller fills and then adds to `size` itself. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, const void *data, size_t size);
void buffer_add_byte(struct buffer *buffer, uint8_t byte);
void buffer_add_text(struct buffer *buffer, const char *text);
/* Unsigned LEB128, which is also protobuf's varint. */
void buffer_add_varint(struct buffer *buffer, uint64_t value);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* The content as a string, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
/* The content as a string that the caller frees. Leaves the buffer empty. */
char *buffer_take_text(struct buffer *buffer);
void buffer_clear(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ buffer->data, buffer->size };
}

#define AUTO_BUFFER __attribute__((cleanup(buffer_clear))) struct buffer
