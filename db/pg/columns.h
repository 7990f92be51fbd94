/* columns.h: many rows sent to one statement as typed arrays, which `unnest($1, $2, ...)` turns back into rows. */
#pragma once

#include "db/pg/db.h"

enum { MOST_COLUMNS = 16 };

struct db_columns {
	struct db_array arrays[MOST_COLUMNS];
	size_t count;
};

/* `AUTO_DB_COLUMNS rows = DB_COLUMNS(DB_I64, DB_TEXT);` has those two columns and no rows. */
#define DB_COLUMNS(...) \
	db_columns_of_types((const enum db_type[]){ __VA_ARGS__ }, COUNT_OF(((const enum db_type[]){ __VA_ARGS__ })))
struct db_columns db_columns_of_types(const enum db_type *types, size_t count);

/*
 * Copies the values, which must have the columns' types. Zeroed columns take their types from the first row, so without
 * a row they suit only db_exec_columns().
 */
void db_columns_add_row(struct db_columns *columns, struct db_args row);
/* One column as a parameter, for a statement that has other parameters too, or that returns rows. */
struct db_value db_column(const struct db_columns *columns, size_t index);
/* Runs the statement with one parameter for each column. Without rows it does nothing. */
MUST_USE struct error *db_exec_columns(struct db *db, const char *sql, const struct db_columns *columns);
void db_columns_clear(struct db_columns *columns);

#define AUTO_DB_COLUMNS __attribute__((cleanup(db_columns_clear))) struct db_columns
