#include "cli/print/json_list.h"

#include "base/log.h"
#include "cli/print/print.h"

static void add_value(struct buffer *cell, const json_t *value)
{
	if (json_is_string(value))
		buffer_add_text(cell, json_string_value(value));
	else if (json_is_boolean(value))
		buffer_add_text(cell, json_is_true(value) ? "yes" : "no");
	else if (json_is_number(value))
		json_write(value, cell);
	for (size_t i = 0; i < json_array_size(value); i++) {
		const json_t *item = json_array_get(value, i);
		buffer_add_text(cell, i ? ", " : "");
		add_value(cell, json_object_get(item, "name") ?: item);
	}
}

void print_list(const struct args *args, const json_t *list, const char *titles, const char *keys, const char *none)
{
	if (args_flag(args, "json")) {
		print_json(list);
		return;
	}
	if (!json_array_size(list)) {
		log_info("%s", none);
		return;
	}
	AUTO_TABLE table = { 0 };
	table_header(&table, titles);
	for (size_t row = 0; row < json_array_size(list); row++) {
		for (char *rest = arena_text(&table.arena, keys), *key; (key = strsep(&rest, "|"));) {
			AUTO_BUFFER cell = { 0 };
			add_value(&cell, json_object_get(json_array_get(list, row), key));
			table_cell(&table, "%s", buffer_text(&cell));
		}
	}
	table_print(&table);
}
