#include "cli/print/print.h"

#include <assert.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"

static char *format_safely(const char *format, va_list args)
{
	/* Most cells are of this kind. */
	if (text_equal(format, "%s"))
		return text_for_terminal(va_arg(args, const char *) ?: "");
	AUTO_FREE char *text = xvasprintf(format, args);
	return text_for_terminal(text);
}

/* Ignores a failed write: command_main() checks standard output at the end. */
static void put_line(const char *text)
{
	log_progress_end();
	puts(text);
}

void print_line(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = format_safely(format, args);
	va_end(args);
	put_line(text);
}

void print_blank_line(void)
{
	put_line("");
}

void print_json(const json_t *value)
{
	AUTO_BUFFER text = { 0 };
	json_write(value, &text);
	print_json_text(&text);
}

void print_json_text(struct buffer *text)
{
	put_line(buffer_text(text));
}

static void add_cell(struct table *table, const char *text)
{
	assert(table->columns.count);
	struct table_column *column = &table->columns.items[table->cells.count % table->columns.count];
	size_t width = text_length(text);
	column->width = MAX(column->width, width);
	vector_push(&table->cells, arena_text(&table->arena, text));
}

void table_header(struct table *table, const char *titles)
{
	for (char *rest = arena_text(&table->arena, titles); rest;) {
		const char *title = strsep(&rest, "|");
		bool right = *title == '>';
		vector_add(&table->columns)->right = right;
		add_cell(table, title + right);
	}
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = format_safely(format, args);
	va_end(args);
	add_cell(table, text);
}

static void add_spaces(struct buffer *line, size_t count)
{
	memset(buffer_reserve(line, count), ' ', count);
	line->size += count;
}

void table_print(const struct table *table)
{
	AUTO_BUFFER line = { 0 };
	for (const char **cell = table->cells.items, **end = cell + table->cells.count; cell < end;) {
		line.size = 0;
		add_spaces(&line, (size_t)table->indent);
		for (size_t i = 0; i < table->columns.count && cell < end; i++, cell++) {
			const struct table_column *column = &table->columns.items[i];
			size_t padding = column->width - text_length(*cell);
			add_spaces(&line, column->right ? padding : 0);
			buffer_add_text(&line, *cell);
			add_spaces(&line, (column->right ? 0 : padding) + 2);
		}
		while (line.size && line.data[line.size - 1] == ' ')
			line.size--;
		put_line(buffer_text(&line));
	}
}

void table_clear(struct table *table)
{
	vector_clear(&table->columns);
	vector_clear(&table->cells);
	arena_clear(&table->arena);
}
