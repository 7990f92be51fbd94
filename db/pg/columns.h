/* columns.h: many rows sent to one statement as typed arrays, which `unnest($1, $2, ...)` turns back into rows. */
#pragma once

#include "db/pg/db.h"

enum { MOST_COLUMNS = 16 };

/* Zeroed, it has no rows. */
struct db_columns {
	struct db_array arrays[MOST_COLUMNS];
	size_t count;
};

/* Copies the values. Every row must have the same types as the first. */
void db_columns_add_row(struct db_columns *columns, struct db_args row);
/* Runs the statement with one parameter for each column. Without rows it does nothing. */
MUST_USE struct error *db_exec_columns(struct db *db, const char *sql, const struct db_columns *columns);
void db_columns_clear(struct db_columns *columns);

#define AUTO_DB_COLUMNS __attribute__((cleanup(db_columns_clear))) struct db_columns
