/* metric_text.c: lines of `name.metric value`, as `lnt importreport` takes them. */
#include <ctype.h>

#include "base/cursor.h"
#include "base/text.h"
#include "ingest/formats/builder.h"

enum { SNIFFED_BYTES = 64 * 1024 };

struct line {
	size_t number;
	struct buffer text;
	const char *key, *value; /* The value is NULL if the line has only one word. */
};

static void line_clear(struct line *line)
{
	buffer_clear(&line->text);
}

static void split_words(struct line *line)
{
	buffer_text(&line->text);
	char *text = (char *)line->text.data;
	size_t end = line->text.size;
	while (end && isspace((unsigned char)text[end - 1]))
		text[--end] = '\0';
	line->key = text + strspn(text, " \t");
	while (end && !isblank(text[end - 1]))
		end--;
	line->value = text + end > line->key && !memchr(text, 0, end) ? text + end : NULL;
	while (line->value && isblank(text[end - 1]))
		text[--end] = '\0';
}

/* Skips empty lines and comments. */
static bool next_line(struct cursor *in, struct line *line)
{
	while (cursor_left(in)) {
		size_t start = in->pos;
		while (cursor_left(in) && in->data[in->pos] != '\n' && in->data[in->pos] != '\r')
			in->pos++;
		line->text.size = 0;
		buffer_reserve(&line->text, 1);
		buffer_add(&line->text, in->data + start, in->pos - start);
		if (cursor_left(in) && in->data[in->pos++] == '\r' && cursor_left(in) && in->data[in->pos] == '\n')
			in->pos++;
		line->number++;
		split_words(line);
		if (*line->key && *line->key != '#')
			return true;
	}
	return false;
}

bool is_metric_text(struct bytes content)
{
	content.size = MIN(content.size, (size_t)SNIFFED_BYTES);
	struct cursor in = cursor_over(text_skip_bom(content));
	__attribute__((cleanup(line_clear))) struct line line = { 0 };
	const char *dot = next_line(&in, &line) && line.value ? strrchr(line.key, '.') : NULL;
	if (!dot || dot == line.key || !isalpha((unsigned char)dot[1]))
		return false;
	for (const char *at = dot + 1; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			return false;
	double number;
	return text_to_double(line.value, &number) || text_equal(dot, ".hash") || text_equal(dot, ".profile") ||
	       text_equal(dot, ".exec") || text_equal(dot, ".execution_time");
}

static struct error *read_line(struct builder *builder, const struct line *line)
{
	const char *metric;
	AUTO_FREE char *name = line->value ? split_metric(builder->suite, line->key, &metric) : NULL;
	if (!name)
		return error_new(ERR_INPUT, "want NAME.METRIC VALUE");
	size_t test;
	TRY(builder_test(builder, name, &test));
	/* The suite says which are numbers. */
	return builder_append(builder, test, metric, &(struct value){ .kind = VALUE_TEXT, .text = line->value });
}

struct error *read_metric_text(struct builder *builder, struct bytes content)
{
	struct cursor in = cursor_over(text_skip_bom(content));
	__attribute__((cleanup(line_clear))) struct line line = { 0 };
	while (next_line(&in, &line))
		TRY(error_wrap(read_line(builder, &line), "line %zu", line.number));
	return NULL;
}
