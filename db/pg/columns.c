#include "db/pg/columns.h"

struct db_columns db_columns_of_types(const enum db_type *types, size_t count)
{
	assert(count <= MOST_COLUMNS);
	struct db_columns columns = { .count = count };
	for (size_t i = 0; i < count; i++)
		columns.arrays[i].type = types[i];
	return columns;
}

void db_columns_add_row(struct db_columns *columns, struct db_args row)
{
	assert(row.count <= MOST_COLUMNS);
	assert(columns->count == 0 || columns->count == row.count);
	columns->count = row.count;
	for (size_t i = 0; i < row.count; i++) {
		struct db_array *array = &columns->arrays[i];
		assert(!array->type || array->type == row.items[i].type);
		array->type = row.items[i].type;
		db_array_add(array, row.items[i]);
	}
}

struct db_value db_column(const struct db_columns *columns, size_t index)
{
	assert(index < columns->count);
	return db_array(&columns->arrays[index]);
}

struct error *db_exec_columns(struct db *db, const char *sql, const struct db_columns *columns)
{
	if (!columns->arrays[0].count)
		return NULL;
	struct db_value parameters[MOST_COLUMNS];
	for (size_t i = 0; i < columns->count; i++)
		parameters[i] = db_column(columns, i);
	return db_exec(db, sql, (struct db_args){ .items = parameters, .count = columns->count }, NULL);
}

void db_columns_clear(struct db_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		db_array_clear(&columns->arrays[i]);
	columns->count = 0;
}
