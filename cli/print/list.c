#include "cli/print/list.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/print/print.h"

static const char *cell_text(const struct rows *rows, size_t row, int column, enum cell_type type, struct arena *arena)
{
	if (rows_is_null(rows, row, column))
		return "";
	switch (type) {
	case CELL_INTEGER:
		return arena_printf(arena, "%" PRId64, rows_i64(rows, row, column));
	case CELL_BOOL:
		return rows_bool(rows, row, column) ? "yes" : "no";
	case CELL_TIME:
		return arena_text(arena, clock_format(rows_double(rows, row, column)).text);
	case CELL_TEXTS: {
		AUTO_BUFFER joined = { 0 };
		for (struct items items = rows_items(rows, row, column); items.left;)
			buffer_printf(&joined, "%s%s", joined.size ? ", " : "", items_text(&items, arena));
		return arena_text(arena, buffer_text(&joined));
	}
	default:
		return rows_text(rows, row, column);
	}
}

void print_list(const struct args *args, const struct rows *rows, const struct list_column *columns, const char *none)
{
	if (args_flag(args, "json")) {
		AUTO_JSON list = rows_objects(rows);
		print_json(list);
		return;
	}
	if (!rows_count(rows)) {
		log_info("%s", none);
		return;
	}
	AUTO_TABLE table = { 0 };
	for (const struct list_column *shown = columns; shown->title; shown++)
		table_header(&table, shown->title);
	for (size_t row = 0; row < rows_count(rows); row++)
		for (const struct list_column *shown = columns; shown->title; shown++)
			table_cell(&table, "%s", cell_text(rows, row, shown->column, shown->type, &table.arena));
	table_print(&table);
}
