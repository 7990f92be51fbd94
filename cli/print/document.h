/* document.h: lines and tables printed for a terminal or as Markdown, in which users' names stay text. */
#pragma once

#include "cli/print/print.h"

/* In bytes. GitHub takes a comment of up to 65,536 characters, so this leaves room for some more lines. */
enum { LONGEST_MARKDOWN = 60000 };

/* A zeroed document is for a terminal. */
struct document {
	bool markdown, started;
	bool only_measures; /* For Markdown: nothing is printed. */
	size_t size;
	struct arena arena;
	struct table table;
	struct buffer row;
	size_t columns, filled;
};

#define AUTO_DOCUMENT __attribute__((cleanup(document_clear))) struct document

/* A user's text, made fit for a line or a cell. It lives as long as the document. NULL counts as empty. */
const char *document_name(struct document *document, const char *text);
/* The same for a sentence of ours that has users' text in it. */
const char *document_sentence(struct document *document, const char *text);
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
/* Whether lines have been left out, as those past LONGEST_MARKDOWN are. */
bool document_is_too_long(const struct document *document);
void document_clear(struct document *document);
