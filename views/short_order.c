#include "views/short_order.h"

#include "db/pg/db.h"

void short_order_put(json_t *object, const char *key, const struct short_order *order)
{
	if (*order->text)
		json_put(object, key, json_text(order->text));
}

struct error *short_order_rows(struct db *db, const struct rows *rows, int run_column, int order_column, json_t **out)
{
	AUTO_ORDER_CACHE orders = { 0 };
	AUTO_JSON list = json_array();
	for (size_t row = 0; row < rows_count(rows); row++) {
		struct short_order order;
		TRY(order_shorten(db, &orders, rows_i64(rows, row, run_column), rows_text(rows, row, order_column),
				  &order));
		json_t *object = rows_object(rows, row);
		short_order_put(object, "short_order", &order);
		json_push(list, object);
	}
	*out = TAKE(list);
	return NULL;
}
