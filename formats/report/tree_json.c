/* tree_json.c: JSON as Python writes it, with NaN and the infinities. */
#include <ctype.h>
#include <math.h>

#include "base/cursor.h"
#include "base/text.h"
#include "formats/report/tree.h"

struct parser {
	struct cursor in;
	struct tree_builder *builder;
	struct buffer text;
};

static int peek(const struct parser *p)
{
	return cursor_left(&p->in) ? p->in.data[p->in.pos] : EOF;
}

static int peek_token(struct parser *p)
{
	int next;
	while ((next = peek(p)) == ' ' || next == '\n' || next == '\r' || next == '\t')
		p->in.pos++;
	return next;
}

static bool accept(struct parser *p, const char *word)
{
	size_t length = strlen(word);
	bool found = length <= cursor_left(&p->in) && memcmp(p->in.data + p->in.pos, word, length) == 0;
	p->in.pos += found ? length : 0;
	return found;
}

static struct error *expected(const struct parser *p, const char *what)
{
	size_t line = 1, line_start = 0;
	for (size_t i = 0; i < p->in.pos; i++) {
		if (p->in.data[i] == '\n') {
			line++;
			line_start = i + 1;
		}
	}
	return error_new(ERR_INPUT, "the JSON is %s: expected %s at line %zu, column %zu",
			 cursor_left(&p->in) ? "malformed" : "cut short", what, line, p->in.pos - line_start + 1);
}

static bool read_code_unit(struct parser *p, uint32_t *unit)
{
	char digits[5] = { 0 };
	for (size_t i = 0; i < 4; i++, p->in.pos++) {
		if (!isxdigit(peek(p)))
			return false;
		digits[i] = (char)peek(p);
	}
	*unit = (uint32_t)strtoul(digits, NULL, 16);
	return true;
}

static struct error *read_unicode(struct parser *p)
{
	uint32_t code, low;
	if (!read_code_unit(p, &code))
		return expected(p, "four hex digits");
	size_t after = p->in.pos;
	if (code >> 10 == 0x36 && accept(p, "\\u") && read_code_unit(p, &low) && low >> 10 == 0x37)
		code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	else
		p->in.pos = after;
	text_add_character(&p->text, code);
	return NULL;
}

static struct error *read_escape(struct parser *p)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	if (accept(p, "u"))
		return read_unicode(p);
	const char *letter = peek(p) > 0 ? strchr(letters, peek(p)) : NULL;
	if (!letter)
		return expected(p, "an escape");
	p->in.pos++;
	buffer_add_byte(&p->text, (uint8_t)meanings[letter - letters]);
	return NULL;
}

/* *out holds until the next string or number is read. */
static struct error *read_string(struct parser *p, struct bytes *out)
{
	if (!accept(p, "\""))
		return expected(p, "a key in double quotes");
	p->text.size = 0;
	for (;;) {
		const uint8_t *start = p->in.data + p->in.pos, *end = p->in.data + p->in.size, *at = start;
		while (at < end && *at >= ' ' && *at != '"' && *at != '\\')
			at++;
		*out = (struct bytes){ start, (size_t)(at - start) };
		p->in.pos += out->size;
		bool closed = accept(p, "\"");
		if (closed && !p->text.size)
			return NULL;
		buffer_add(&p->text, out->data, out->size);
		*out = buffer_bytes(&p->text);
		if (closed)
			return NULL;
		if (!accept(p, "\\"))
			return expected(p, "the end of the string");
		TRY(read_escape(p));
	}
}

static struct error *read_word(struct parser *p)
{
	static const struct {
		const char *word;
		enum value_kind kind;
		double number;
	} words[] = {
		{ "null", VALUE_NULL, 0 },
		{ "true", VALUE_BOOL, 1 },
		{ "false", VALUE_BOOL, 0 },
		{ "NaN", VALUE_NUMBER, NAN },
		{ "Infinity", VALUE_NUMBER, INFINITY },
		{ "-Infinity", VALUE_NUMBER, -INFINITY },
	};
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (accept(p, words[i].word))
			return tree_add(p->builder, words[i].kind, bytes_of_text(words[i].word), words[i].number);
	return expected(p, "a value");
}

static struct error *read_scalar(struct parser *p)
{
	size_t start = p->in.pos;
	for (int next; (next = peek(p)) > 0 && (isdigit(next) || strchr("+-.eE", next));)
		p->in.pos++;
	p->text.size = 0;
	buffer_add(&p->text, p->in.data + start, p->in.pos - start);
	const char *spelling = buffer_text(&p->text);
	char *end;
	double number = strtod(spelling, &end);
	if (end > spelling && !*end)
		return tree_add(p->builder, VALUE_NUMBER, buffer_bytes(&p->text), number);
	p->in.pos = start;
	return read_word(p);
}

static struct error *read_key(struct parser *p)
{
	struct bytes key = { 0 };
	peek_token(p);
	TRY(read_string(p, &key));
	tree_key(p->builder, key);
	peek_token(p);
	return accept(p, ":") ? NULL : expected(p, "':'");
}

static struct error *read_value(struct parser *p) /* NOLINT(misc-no-recursion): tree_add() limits the depth. */
{
	int first = peek_token(p);
	struct bytes text = { 0 };
	if (first == '"') {
		TRY(read_string(p, &text));
		return tree_add(p->builder, VALUE_TEXT, text, 0);
	}
	if (first != '{' && first != '[')
		return read_scalar(p);

	bool object = first == '{';
	const char *closing = object ? "}" : "]";
	p->in.pos++;
	TRY(tree_add(p->builder, object ? VALUE_OBJECT : VALUE_LIST, text, 0));
	for (bool more = peek_token(p) != *closing; more; more = accept(p, ",")) {
		if (object)
			TRY(read_key(p));
		TRY(read_value(p));
		peek_token(p);
	}
	return accept(p, closing) ? tree_close(p->builder) : expected(p, object ? "',' or '}'" : "',' or ']'");
}

struct error *tree_parse_json(struct bytes content, struct tree_builder *builder)
{
	struct parser p = { .in = cursor_over(content), .builder = builder };
	struct error *err = read_value(&p);
	buffer_clear(&p.text);
	TRY(err);
	return peek_token(&p) == EOF ? NULL : expected(&p, "the end of the file");
}
