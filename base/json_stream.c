#include "base/json_stream.h"

#include <math.h>

static void begin_value(struct buffer *out, const char *key)
{
	size_t length = key ? strlen(key) : 0;
	uint8_t *start = buffer_reserve(out, length + 4), *at = start;
	if (out->size && at[-1] != '{' && at[-1] != '[')
		*at++ = ',';
	if (key) {
		*at++ = '"';
		at = mempcpy(at, key, length);
		*at++ = '"';
		*at++ = ':';
	}
	out->size += (size_t)(at - start);
}

void stream_open(struct buffer *out, const char *key, char bracket)
{
	begin_value(out, key);
	buffer_add_byte(out, (uint8_t)bracket);
}

void stream_open_named(struct buffer *out, const char *name, char bracket)
{
	stream_text(out, NULL, name);
	buffer_add(out, (char[]){ ':', bracket }, 2);
}

void stream_close(struct buffer *out, char bracket)
{
	buffer_add_byte(out, (uint8_t)bracket);
}

void stream_value(struct buffer *out, const char *key, const json_t *value)
{
	begin_value(out, key);
	if (value)
		json_write(value, out);
	else
		buffer_add_text(out, "null");
}

void stream_text(struct buffer *out, const char *key, const char *text)
{
	const char *end = text;
	while (end && *end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	if (!end || *end) {
		AUTO_JSON escaped = json_text(text);
		stream_value(out, key, escaped);
		return;
	}
	begin_value(out, key);
	buffer_add_byte(out, '"');
	buffer_add(out, text, (size_t)(end - text));
	buffer_add_byte(out, '"');
}

void stream_bool(struct buffer *out, const char *key, bool value)
{
	begin_value(out, key);
	buffer_add_text(out, value ? "true" : "false");
}

/* Writes scaled / 10^decimals. */
static void add_decimal(struct buffer *out, int64_t scaled, int decimals)
{
	char digits[32], *end = digits + sizeof digits, *at = end;
	uint64_t rest = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
	for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
		if (decimals && place == decimals)
			*--at = '.';
		*--at = (char)('0' + rest % 10);
	}
	if (scaled < 0)
		*--at = '-';
	buffer_add(out, at, (size_t)(end - at));
}

void stream_texts(struct buffer *out, const char *key, const char *const *texts, size_t count)
{
	stream_open(out, key, '[');
	for (size_t i = 0; i < count; i++)
		stream_text(out, NULL, texts[i]);
	stream_close(out, ']');
}

void stream_integer(struct buffer *out, const char *key, int64_t value)
{
	begin_value(out, key);
	add_decimal(out, value, 0);
}

void stream_number(struct buffer *out, const char *key, double value)
{
	if (!isfinite(value)) {
		stream_value(out, key, NULL);
		return;
	}
	begin_value(out, key);
	/* Tries short decimals first. Both operands of the division are exact, so it rounds as strtod would. */
	static const double scales[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };
	for (int decimals = 0; decimals < (int)COUNT_OF(scales) && fabs(value) * scales[decimals] < 0x1p53;
	     decimals++) {
		double scaled = rint(value * scales[decimals]);
		if (scaled / scales[decimals] == value) {
			add_decimal(out, (int64_t)scaled, decimals);
			return;
		}
	}
	buffer_printf(out, "%.17g", value);
}

void stream_ratio(struct buffer *out, const char *key, double value)
{
	stream_number(out, key, rint(value * 1e4) / 1e4);
}
