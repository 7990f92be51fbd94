#include "cli/print/document.h"

#include <ctype.h>

#include "cli/print/markdown.h"

static void put_line(struct document *document, const char *text)
{
	document->size += strlen(text) + 1;
	if (!document->only_measures && !document_is_too_long(document))
		print_line("%s", text);
}

bool document_is_too_long(const struct document *document)
{
	return document->markdown && document->size > LONGEST_MARKDOWN;
}

const char *document_name(struct document *document, const char *text)
{
	return document->markdown && text && *text ? markdown_name(&document->arena, text) : text ?: "";
}

const char *document_sentence(struct document *document, const char *text)
{
	return document->markdown ? markdown_sentence(&document->arena, text) : text;
}

const char *document_strong(struct document *document, const char *text)
{
	return document->markdown ? document_text(document, "**%s**", text) : text;
}

void document_paragraph(struct document *document, const char *text)
{
	if (document->started)
		put_line(document, "");
	document->started = true;
	put_line(document, text);
}

void document_heading(struct document *document, const char *title)
{
	document_paragraph(document, document_strong(document, title));
}

void document_item(struct document *document, const char *text)
{
	put_line(document, document_text(document, "%s%s", document->markdown ? "- " : "  ", text));
}

void document_left_out(struct document *document, size_t count, size_t shown)
{
	if (count > shown)
		document_item(document, document_text(document, "and %zu more", count - shown));
}

void document_table(struct document *document, const char *titles)
{
	if (!document->markdown) {
		document->table.indent = 2;
		table_header(&document->table, titles);
		return;
	}
	AUTO_BUFFER header = { 0 };
	AUTO_BUFFER rule = { 0 };
	document->columns = 0;
	for (char *rest = arena_text(&document->arena, titles); rest; document->columns++) {
		char *title = strsep(&rest, "|");
		buffer_add_text(&rule, *title == '>' ? "|--:" : "|---");
		title += *title == '>';
		for (char *at = title + (*title != '\0'); *at; at++)
			*at = (char)tolower((unsigned char)*at);
		buffer_printf(&header, "| %s ", title);
	}
	put_line(document, "");
	put_line(document, document_text(document, "%s|", buffer_text(&header)));
	put_line(document, document_text(document, "%s|", buffer_text(&rule)));
}

void document_cell(struct document *document, const char *text)
{
	if (!document->markdown) {
		table_cell(&document->table, "%s", text);
		return;
	}
	buffer_add_text(&document->row, "| ");
	for (size_t backslashes = 0; *text; text++) {
		/* A bar ends the cell even in a code span, unless an odd number of backslashes precedes it. */
		if (*text == '|')
			buffer_add_text(&document->row, backslashes % 2 ? "\\\\" : "\\");
		backslashes = *text == '\\' ? backslashes + 1 : 0;
		buffer_add_byte(&document->row, (uint8_t)*text);
	}
	buffer_add_byte(&document->row, ' ');
	if (++document->filled == document->columns) {
		put_line(document, document_text(document, "%s|", buffer_text(&document->row)));
		document->row.size = document->filled = 0;
	}
}

void document_end_table(struct document *document)
{
	table_print(&document->table);
	table_clear(&document->table);
}

void document_clear(struct document *document)
{
	table_clear(&document->table);
	buffer_clear(&document->row);
	arena_clear(&document->arena);
}
