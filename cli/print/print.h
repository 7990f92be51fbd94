/* print.h: results on standard output. Control characters in users' text are escaped. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/text.h"
#include "base/vector.h"

/* One line, with its line end. */
PRINTF_LIKE(1) void print_line(const char *format, ...);
void print_blank_line(void);
/* One line of JSON. */
void print_json(const json_t *value);
/* The same for JSON that is already text. */
void print_json_text(struct buffer *text);

/* Columns as wide as their widest cell. A zeroed table is empty. */
struct table {
	struct arena arena;
	VECTOR(struct table_column {
		size_t width;
		bool right;
	}) columns;
	struct strings cells;
	int indent;
};

#define AUTO_TABLE __attribute__((cleanup(table_clear))) struct table

/* Titles separated by '|'. One that starts with '>' makes its column right-aligned: ">SAMPLES|SYMBOL". */
void table_header(struct table *table, const char *titles);
/* The next cell, row by row. */
PRINTF_LIKE(2) void table_cell(struct table *table, const char *format, ...);
void table_print(const struct table *table);
void table_clear(struct table *table);
