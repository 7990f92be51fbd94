#include "base/packing.h"

uint64_t unpack_number(struct unpacker *in)
{
	uint64_t value = 0;
	in->error = in->error ?: cursor_varint(&in->cursor, "a number", &value);
	return value;
}

int64_t unpack_signed(struct unpacker *in)
{
	uint64_t value = unpack_number(in);
	return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

uint64_t unpack_index(struct unpacker *in, uint64_t limit)
{
	uint64_t value = unpack_number(in);
	if (!in->error && value >= limit)
		in->error = error_new(ERR_INPUT, "an index before byte %zu is out of range", in->cursor.pos);
	return in->error ? 0 : value;
}

size_t unpack_count(struct unpacker *in, size_t item_size)
{
	uint64_t count = unpack_number(in);
	in->error = in->error ?: cursor_expect(&in->cursor, "a list", count, item_size);
	return in->error ? 0 : (size_t)count;
}

const char *unpack_optional_text(struct unpacker *in)
{
	const char *text = NULL;
	if (unpack_index(in, 2))
		in->error = cursor_text(&in->cursor, "a text", &text);
	return text;
}

const char *unpack_text(struct unpacker *in)
{
	return unpack_optional_text(in) ?: "";
}

struct bytes unpack_bytes(struct unpacker *in)
{
	struct bytes bytes = { 0 };
	uint64_t size = unpack_number(in);
	in->error = in->error ?: cursor_bytes(&in->cursor, "a run of bytes", size, &bytes);
	return bytes;
}

struct error *unpack_finish(struct unpacker *in, const char *what)
{
	if (!in->error && cursor_left(&in->cursor))
		in->error = error_new(ERR_INPUT, "bytes are left over at byte %zu", in->cursor.pos);
	return error_wrap(TAKE(in->error), "%s is damaged", what);
}
