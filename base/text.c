#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#include "base/alloc.h"

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);
	return length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

int text_compare_items(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool text_to_i64(const char *text, int64_t *out)
{
	char *end;
	errno = 0;
	long long value = strtoll(text, &end, 10);
	if (errno || end == text || *end || isspace((unsigned char)*text))
		return false;
	*out = value;
	return true;
}

bool text_to_double(const char *text, double *out)
{
	char *end;
	double value = strtod(text, &end);
	if (end == text || *end || strpbrk(text, "xX"))
		return false;
	*out = value;
	return true;
}

void text_hex(struct bytes bytes, char *out)
{
	static const char digits[] = "0123456789abcdef";
	for (size_t i = 0; i < bytes.size; i++) {
		*out++ = digits[bytes.data[i] >> 4];
		*out++ = digits[bytes.data[i] & 15];
	}
	*out = '\0';
}

struct bytes text_skip_bom(struct bytes bytes)
{
	if (bytes.size >= 3 && memcmp(bytes.data, "\xef\xbb\xbf", 3) == 0)
		return (struct bytes){ bytes.data + 3, bytes.size - 3 };
	return bytes;
}

bool text_convert(const char *from, struct bytes bytes, struct buffer *out)
{
	enum { STEP = 64 * 1024 };
	iconv_t converter = iconv_open("UTF-8", from);
	if ((intptr_t)converter == -1)
		return false;
	char *in = (char *)bytes.data;
	for (bool full = true; full;) {
		char *to = (char *)buffer_reserve(out, STEP);
		size_t room = STEP;
		full = iconv(converter, &in, &bytes.size, &to, &room) == SIZE_MAX && errno == E2BIG;
		out->size += STEP - room;
	}
	iconv_close(converter);
	return bytes.size == 0;
}

void text_add_character(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	if (!code) {
		buffer_add_text(out, "\\x00");
		return;
	}
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	buffer_add_byte(out, (uint8_t)(leads[more] | code >> (6 * more)));
	while (more--)
		buffer_add_byte(out, 0x80 | (code >> (6 * more) & 0x3f));
}

/* The length of the character at `text`, or 0 if it is not UTF-8. mbrtoc32 would need a locale that bots may lack. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *at = (const uint8_t *)text;
	*code = *at;
	if (*at < 0x80)
		return 1;
	size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}
	return *code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

static bool is_terminal_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *escaped(const char *text, bool controls_too)
{
	struct buffer out = { 0 };
	const char *clean = text;
	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);
		if (length && !(controls_too && is_terminal_control(code))) {
			text += length;
			continue;
		}
		buffer_add(&out, clean, (size_t)(text - clean));
		buffer_printf(&out, "\\x%02x", (uint8_t)*text);
		clean = ++text;
	}
	buffer_add_text(&out, clean);
	return buffer_take_text(&out);
}

bool text_is_utf8(const char *text)
{
	for (size_t length; *text; text += length) {
		uint32_t code;
		length = decode(text, &code);
		if (!length)
			return false;
	}
	return true;
}

char *text_as_utf8(const char *text)
{
	return escaped(text, false);
}

char *text_for_terminal(const char *text)
{
	return escaped(text, true);
}

size_t text_length(const char *text)
{
	size_t length = 0;
	for (; *text; text++)
		length += (*text & 0xc0) != 0x80;
	return length;
}

bool bytes_contain(struct bytes bytes, const char *text)
{
	return bytes.size >= strlen(text) && (!*text || memmem(bytes.data, bytes.size, text, strlen(text)));
}

bool text_find(const char *word, const char *const *words, size_t count, size_t *index)
{
	for (size_t i = 0; i < count; i++) {
		if (text_equal(word, words[i])) {
			*index = i;
			return true;
		}
	}
	return false;
}

bool text_is_link(const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		if (*at <= ' ' || *at >= 0x7f || strchr("\"<>\\`", *at))
			return false;
	return strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0;
}

char *text_shell_word(const char *text)
{
	const char *end = text;
	while (isalnum((unsigned char)*end) || (*end && strchr("%+,-./:=@_", *end)))
		end++;
	if (*text && !*end)
		return xstrdup(text);
	struct buffer word = { 0 };
	buffer_add_byte(&word, '\'');
	for (; *text; text++)
		buffer_printf(&word, *text == '\'' ? "'\\%c'" : "%c", *text);
	buffer_add_byte(&word, '\'');
	return buffer_take_text(&word);
}
