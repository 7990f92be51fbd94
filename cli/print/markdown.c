#include "cli/print/markdown.h"

#include "base/text.h"

/* In bytes. */
enum { LONGEST_NAME = 300, LONGEST_SENTENCE = 1000 };

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *start_of_character(const char *at)
{
	while ((*at & 0xc0) == 0x80)
		at--;
	return at;
}

/* The end stays, since that is where tests' and functions' names tend to differ. */
static char *shortened(struct arena *arena, const char *given, size_t longest)
{
	AUTO_FREE char *text = text_for_terminal(given);
	size_t length = strlen(text);
	if (length <= longest)
		return arena_text(arena, text);
	return arena_printf(arena, "%.*s…%s", (int)(start_of_character(text + longest / 2) - text), text,
			    start_of_character(text + length - longest / 2));
}

const char *markdown_name(struct arena *arena, const char *text)
{
	text = shortened(arena, text, LONGEST_NAME);
	/* Nothing in a code span is markup, a link or a mention. Its fence must be longer than any inside it. */
	size_t longest = 0;
	for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
		longest = MAX(longest, strspn(at, "`"));
	char *fence = memset(arena_alloc(arena, longest + 2, 1), '`', longest + 1);
	const char *padding = longest ? " " : "";
	return arena_printf(arena, "%s%s%s%s%s", fence, padding, text, padding, fence);
}

static bool is_plain(const char *word)
{
	bool is_number = strpbrk(word, DIGITS) && !word[strspn(word, DIGITS ".%+-")];
	return is_number || !word[strspn(word, LETTERS DIGITS "'")];
}

/* Backslashes would not do: GitHub finds mentions and references to issues in the text that it has rendered. */
const char *markdown_sentence(struct arena *arena, const char *text)
{
	AUTO_BUFFER out = { 0 };
	for (char *rest = shortened(arena, text, LONGEST_SENTENCE); rest;) {
		const char *start = strsep(&rest, " "), *end = start + strlen(start);
		size_t brackets = strspn(start, "(");
		while (end > start + brackets && strchr(".,:;)", end[-1]))
			end--;
		const char *word = arena_text_n(arena, start + brackets, (size_t)(end - start) - brackets);
		buffer_printf(&out, "%s%.*s%s%s", out.size ? " " : "", (int)brackets, start,
			      is_plain(word) ? word : markdown_name(arena, word), end);
	}
	return arena_text(arena, buffer_text(&out));
}

const char *markdown_link(struct arena *arena, const char *title, const char *url)
{
	AUTO_BUFFER target = { 0 };
	for (const unsigned char *at = (const unsigned char *)url; *at; at++)
		buffer_printf(&target, *at <= ' ' || strchr("()<>\\`", *at) ? "%%%02X" : "%c", *at);
	return arena_printf(arena, "[%s](%s)", title, buffer_text(&target));
}
