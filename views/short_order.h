/* short_order.h: the key that tells the pages how to show a commit hash. Any other order has no such key. */
#pragma once

#include "base/json.h"
#include "db/runs/order.h"

struct rows;

void short_order_put(json_t *object, const char *key, const struct short_order *order);

/* Rows that each name an order. */
struct order_rows {
	struct rows *rows;
	struct short_order *short_orders; /* By row. */
};

/* Takes over the rows, even if it fails. The run and the order are in these columns, and both may be NULL. */
MUST_USE struct error *order_rows_new(struct db *db, struct rows *rows, int run_column, int order_column,
				      struct order_rows **out);
void order_rows_free(struct order_rows *list);
DEFINE_DROP(order_rows, order_rows_free)

/* As rows_objects(), with "short_order". */
json_t *order_rows_json(const struct order_rows *list);
