#include "base/buffer.h"

#include "base/alloc.h"

enum { LARGE_BYTES = 8 << 20 };

uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (!buffer->data || size > buffer->capacity - buffer->size) {
		if (size > SIZE_MAX / 2 - buffer->size)
			return allocated(NULL);
		buffer->capacity = MAX(buffer->size + size, buffer->capacity + buffer->capacity / 2 + 64);
		buffer->data = !buffer->data && size >= LARGE_BYTES ? xmalloc_large(buffer->capacity)
								    : xreallocarray(buffer->data, 1, buffer->capacity);
	}
	return buffer->data + buffer->size;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->size++;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_byte(buffer, (uint8_t)(value | 0x80));
	buffer_add_byte(buffer, (uint8_t)value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	buffer_add_text(buffer, text);
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return (const char *)buffer->data;
}

char *buffer_take_text(struct buffer *buffer)
{
	char *text = (char *)buffer_text(buffer);
	*buffer = (struct buffer){ 0 };
	return text;
}

void buffer_clear(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
