/* short_order.h: the key that tells the pages how to show a commit hash. Any other order has no such key. */
#pragma once

#include "base/json.h"
#include "db/runs/order.h"

struct rows;

void short_order_put(json_t *object, const char *key, const struct short_order *order);

/* As rows_objects(), with "short_order" for the run and the order in these columns. Both may be NULL. */
MUST_USE struct error *short_order_rows(struct db *db, const struct rows *rows, int run_column, int order_column,
					json_t **out);
