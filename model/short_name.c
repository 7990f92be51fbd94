#include "model/short_name.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"

enum { LONGEST_WHOLE = 40, LONGEST_SHORTENED = 100, KEPT_START = 30 };

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* The length of "operator<<", "operator()" or the like at `at`, whose signs are no brackets. 0 for anything else. */
static size_t operator_length(const char *name, const char *at)
{
	static const char *const signs[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
					     ">>", "<=", ">=",	"->",  "<",   ">" };
	const char *rest = text_after(at, "operator");
	if (!rest || (at > name && is_in_word(at[-1])) || is_in_word(*rest) || *rest == ':')
		return 0;
	size_t length = strspn(rest, "+-*/%^&|~!=,");
	for (size_t i = COUNT_OF(signs); i--;)
		if (text_after(rest, signs[i]))
			length = strlen(signs[i]);
	/* A space parts "operator<" from its template arguments. */
	return (size_t)(rest - at) + length + (text_after(rest + length, " <") != NULL);
}

/* The bracket that closes the one at `open`, or NULL. Within parentheses, < and > may be comparisons. */
static const char *closing_bracket(const char *name, const char *open)
{
	size_t angles = 0, parentheses = 0;
	for (const char *at = open; *at; at += operator_length(name, at) ?: 1) {
		if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '<' && !parentheses)
			angles++;
		else if (*at == '>' && !parentheses && at[-1] != '-')
			angles--;
		if (!angles && !parentheses)
			return at;
	}
	return NULL;
}

/* Only brackets that follow a name hold arguments: not those of "(anonymous namespace)" or Rust's "<T as Drop>". */
static void add_without_arguments(const char *name, struct buffer *out)
{
	bool follows_name = false;
	for (const char *at = name; *at;) {
		size_t length = operator_length(name, at);
		if (follows_name && (*at == '<' || *at == '(')) {
			const char *close = closing_bracket(name, at);
			if (!close) {
				buffer_add_text(out, at);
				return;
			}
			buffer_printf(out, "%c%s%c", *at, close > at + 1 ? "…" : "", *close);
			at = close + 1;
			continue;
		}
		follows_name = length || is_in_word(*at) || *at == ']' || text_after(at, ":<");
		buffer_add(out, at, length ?: 1);
		at += length ?: 1;
	}
}

static const char *skip_characters(const char *text, size_t count)
{
	for (; *text && count; count--)
		while ((*++text & 0xc0) == 0x80)
			continue;
	return text;
}

const char *function_short_name(struct arena *arena, const char *name)
{
	if (text_length(name) <= LONGEST_WHOLE)
		return name;
	AUTO_BUFFER shortened = { 0 };
	add_without_arguments(name, &shortened);
	const char *text = buffer_text(&shortened);
	size_t length = text_length(text);
	if (length <= LONGEST_SHORTENED)
		return arena_text(arena, text);
	const char *cut = skip_characters(text, KEPT_START);
	return arena_printf(arena, "%.*s…%s", (int)(cut - text), text,
			    skip_characters(cut, length - LONGEST_SHORTENED + 1));
}
