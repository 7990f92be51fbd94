#include "formats/harnesses/console.h"

#include <ctype.h>

#include "base/text.h"
#include "formats/report/builder.h"

enum { ESCAPE = 0x1b };

struct console console_over(struct bytes text)
{
	return (struct console){ .in = cursor_over(text_skip_bom(text)) };
}

void console_clear(struct console *console)
{
	buffer_clear(&console->line);
	buffer_clear(&console->copy);
	vector_clear(&console->words);
}

/* How many bytes follow the escape character: up to a letter for ESC [, and two for terminfo's ESC ( B. */
static size_t sequence_length(const uint8_t *text, size_t size)
{
	size_t length = 1;
	while (size && text[0] == '[' && length < size && text[length] < '@')
		length++;
	return MIN(size, size && (text[0] == '[' || text[0] == '(') ? length + 1 : 0);
}

/* GitHub Actions writes "2026-01-31T02:00:00.1234567Z ", and Jenkins the same in brackets. */
static const char *after_timestamp(const char *line)
{
	const char *at = line + (*line == '[');
	for (const char *shape = "0000-00-00T00:00:00"; *shape; shape++, at++)
		if (*shape == '0' ? !isdigit((unsigned char)*at) : *at != *shape)
			return line;
	at += strspn(at, "0123456789.:+-Z]");
	return at + (*at == ' ');
}

const char *console_next(struct console *console)
{
	if (!cursor_left(&console->in))
		return NULL;
	struct bytes raw = take_line(&console->in);
	struct buffer *line = &console->line;
	line->size = 0;
	uint8_t *out = buffer_reserve(line, raw.size + 1);
	for (size_t at = 0; at < raw.size; at++) {
		if (raw.data[at] == ESCAPE)
			at += sequence_length(raw.data + at + 1, raw.size - at - 1);
		else if (raw.data[at] >= ' ' || raw.data[at] == '\t')
			out[line->size++] = raw.data[at];
	}
	while (line->size && out[line->size - 1] == ' ')
		line->size--;
	console->number++;
	return after_timestamp(buffer_text(line));
}

struct strings console_words(struct console *console, const char *text)
{
	console->copy.size = console->words.count = 0;
	buffer_add(&console->copy, text, strlen(text) + 1);
	char *rest = NULL;
	for (char *word = strtok_r((char *)console->copy.data, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
		vector_push(&console->words, word);
	return console->words;
}

bool console_has_line(struct bytes text, const char *mark, bool (*matches)(struct console *console, const char *line))
{
	AUTO_CONSOLE console = console_over(text);
	struct cursor *in = &console.in;
	for (const uint8_t *found;
	     cursor_left(in) && (found = memmem(in->data + in->pos, cursor_left(in), mark, strlen(mark)));) {
		while (found > in->data + in->pos && found[-1] != '\n' && found[-1] != '\r')
			found--;
		in->pos = (size_t)(found - in->data);
		if (matches(&console, console_next(&console)))
			return true;
	}
	return false;
}

bool cargo_starts_program(const char *line)
{
	return text_after(line + strspn(line, " "), "Running ") && strstr(line, "deps/");
}
