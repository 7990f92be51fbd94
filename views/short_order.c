#include "views/short_order.h"

#include "db/pg/db.h"

void short_order_put(json_t *object, const char *key, const struct short_order *order)
{
	if (*order->text)
		json_put(object, key, json_text(order->text));
}

struct error *order_rows_new(struct db *db, struct rows *rows, int run_column, int order_column,
			     struct order_rows **out)
{
	SCOPED(order_rows) list = NEW(struct order_rows);
	list->rows = rows;
	list->short_orders = xcalloc(rows_count(rows), sizeof *list->short_orders);
	AUTO_ORDER_CACHE orders = { 0 };
	for (size_t row = 0; row < rows_count(rows); row++)
		TRY(order_shorten(db, &orders, rows_i64(rows, row, run_column), rows_text(rows, row, order_column),
				  &list->short_orders[row]));
	*out = TAKE(list);
	return NULL;
}

void order_rows_free(struct order_rows *list)
{
	if (!list)
		return;
	rows_free(list->rows);
	free(list->short_orders);
	free(list);
}

json_t *order_rows_json(const struct order_rows *list)
{
	json_t *array = json_array();
	for (size_t row = 0; row < rows_count(list->rows); row++) {
		json_t *object = rows_object(list->rows, row);
		short_order_put(object, "short_order", &list->short_orders[row]);
		json_push(array, object);
	}
	return array;
}
