/* document.h: lines and tables printed for a terminal or as Markdown, in which users' names stay text. */
#pragma once

#include "cli/print/print.h"

/* A zeroed document is for a terminal. */
struct document {
	bool markdown, started;
	struct arena arena;
	struct table table;
	struct buffer row;
	size_t columns, filled;
};

#define AUTO_DOCUMENT __attribute__((cleanup(document_clear))) struct document

/* A user's text, made fit for a line or a cell. It lives as long as the document. NULL counts as empty. */
const char *document_name(struct document *document, const char *text);
/* Our own words, emphasised. */
const char *document_strong(struct document *document, const char *text);
#define document_text(document, ...) arena_printf(&(document)->arena, __VA_ARGS__)

void document_paragraph(struct document *document, const char *text);
/* A paragraph of our own words, emphasised. */
void document_heading(struct document *document, const char *title);
/* A line of a list below the last paragraph. */
void document_item(struct document *document, const char *text);
/* Ends a list or table that shows at most `shown` of `count` rows with a line for the rest. */
void document_left_out(struct document *document, size_t count, size_t shown);
/* A table below the last paragraph, with titles as for table_header(). Its cells follow row by row. */
void document_table(struct document *document, const char *titles);
void document_cell(struct document *document, const char *text);
void document_end_table(struct document *document);
void document_clear(struct document *document);
