#include "db/runs/merged_series.h"

#include "db/runs/series_orders.h"
#include "model/order_merge.h"

struct error *series_merge(struct db *db, struct merged_series *list, size_t count, struct arena *arena)
{
	AUTO_VECTOR VECTOR(struct merged_order) all = { 0 };
	for (size_t index = 0; index < count; index++) {
		AUTO_SERIES series = { 0 };
		TRY(series_load(db, list[index].machine_id, NULL, 0, &series));
		if (count > 1)
			TRY(series_find_commits(db, &series));
		list[index].count = series.stored;
		list[index].items = arena_alloc(arena, series.stored + 1, sizeof *list->items);
		for (size_t i = 0; i < series.stored; i++) {
			struct series_order *order = &series.orders.items[i];
			order->name = arena_text(arena, order->name);
			list[index].items[i] = (struct placed_order){ order->name, order->last_run, order->start, i };
			if (count > 1)
				vector_push(&all, { .order = series_sortable(&series, i), .series = index });
		}
	}
	orders_merge(all.items, all.count);
	for (size_t at = 0, i = 0; at < all.count; at++) {
		const struct merged_order *order = &all.items[at];
		i = at && order[-1].series == order->series ? i + 1 : 0;
		list[order->series].items[i].position = order->position;
	}
	return NULL;
}
