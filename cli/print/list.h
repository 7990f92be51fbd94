/* list.h: a query's rows as --json, or as a table of some of their columns. */
#pragma once

#include "cli/command.h"
#include "db/pg/rows.h"

struct list_column {
	const char *title; /* As for table_header(). NULL ends the columns. */
	int column;	   /* Of the rows. */
	enum cell_type { CELL_TEXT, CELL_TEXTS, CELL_INTEGER, CELL_BOOL, CELL_TIME } type;
};

/* An empty table logs `none`. */
void print_list(const struct args *args, const struct rows *rows, const struct list_column *columns, const char *none);
