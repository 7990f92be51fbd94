#include "base/cursor.h"

struct error *(cursor_cut_short)(const struct cursor *c, const char *field)
{
	return error_new(ERR_INPUT, "%s is cut short at byte %zu", field, c->pos);
}

struct error *cursor_varint(struct cursor *c, const char *field, uint64_t *out)
{
	uint64_t value = 0;
	for (size_t i = 0; i < cursor_left(c); i++) {
		uint8_t byte = c->data[c->pos + i];
		if (i == 9 && byte > 1)
			return error_new(ERR_INPUT, "%s at byte %zu does not fit in 64 bits", field, c->pos);
		value |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80) {
			c->pos += i + 1;
			*out = value;
			return NULL;
		}
	}
	return cursor_cut_short(c, field);
}

struct error *cursor_until(struct cursor *c, const char *field, uint8_t end, struct bytes *out)
{
	const uint8_t *found = cursor_left(c) ? memchr(c->data + c->pos, end, cursor_left(c)) : NULL;
	if (!found)
		return cursor_cut_short(c, field);
	*out = (struct bytes){ c->data + c->pos, (size_t)(found - c->data) - c->pos };
	c->pos += out->size + 1;
	return NULL;
}

struct error *cursor_text(struct cursor *c, const char *field, const char **out)
{
	struct bytes text = { 0 };
	TRY(cursor_until(c, field, '\0', &text));
	*out = (const char *)text.data;
	return NULL;
}

struct error *cursor_expect(const struct cursor *c, const char *field, uint64_t count, size_t item_size)
{
	if (count > cursor_left(c) / item_size)
		return error_new(ERR_INPUT, "%s at byte %zu claims %" PRIu64 " entries, more than the file holds",
				 field, c->pos, count);
	return NULL;
}
