#include "db/analysis/order_list.h"

#include "db/pg/db.h"

enum { SUITE, MACHINE, NAME, POSITION, RUNS, START_TIME, END_TIME, RESULTS, FIELDS };

static struct listed_order read_order(const struct rows *rows, size_t row, int64_t machine_id, struct arena *arena)
{
	struct items ids = rows_items(rows, row, RUNS);
	size_t count = ids.left;
	int64_t *runs = arena_alloc(arena, count, sizeof *runs);
	for (size_t i = 0; i < count; i++)
		runs[i] = items_i64(&ids);
	return (struct listed_order){
		.run = pooled_runs(runs[count - 1]),
		.runs = runs,
		.run_count = count,
		.machine_id = machine_id,
		.position = rows_i64(rows, row, POSITION),
		.name = arena_text(arena, rows_text(rows, row, NAME)),
		.start_time = rows_double(rows, row, START_TIME),
		.end_time = rows_double(rows, row, END_TIME),
		.results = rows_u64(rows, row, RESULTS),
		.machine_fields = (uint32_t)rows_i64(rows, row, FIELDS),
	};
}

/* clang-format off */
#define ORDERS_SQL(direction)                                                                              \
	"SELECT suite.name, machine.name, (SELECT name FROM run_order WHERE id = order_id), position, runs," \
	"  start_time, end_time, results, (SELECT " MACHINE_FIELDS_FINGERPRINT " FROM run WHERE id = last)"  \
	" FROM machine"                                                                                    \
	" JOIN suite ON suite.id = suite_id,"                                                              \
	" (SELECT position, min(order_id) order_id, array_agg(id ORDER BY id) runs, max(id) AS last,"      \
	"   min(start_time) start_time, max(end_time) end_time, sum(tests) results"                        \
	"  FROM run"                                                                                       \
	"  WHERE machine_id = $1 AND position BETWEEN $2 AND $3"                                           \
	"  GROUP BY position"                                                                              \
	"  ORDER BY position " direction " LIMIT $4) listed"                                               \
	" WHERE machine.id = $1"                                                                           \
	" ORDER BY position"
/* clang-format on */

struct error *order_list_insert(struct db *db, struct order_range range, size_t at, struct order_list *orders)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(
		db, range.keeps_first ? ORDERS_SQL("ASC") : ORDERS_SQL("DESC"),
		DB_ARGS(db_i64(range.machine_id), db_i64(range.from), db_i64(range.to), db_i64((int64_t)range.most)),
		&rows));
	size_t count = rows_count(rows);
	if (!count)
		return NULL;
	orders->suite = arena_text(&orders->arena, rows_text(rows, 0, SUITE));
	orders->machine = arena_text(&orders->arena, rows_text(rows, 0, MACHINE));
	vector_reserve(&orders->list, orders->list.count + count);
	struct listed_order *place = orders->list.items + at;
	memmove(place + count, place, (orders->list.count - at) * sizeof *place);
	orders->list.count += count;
	for (size_t row = 0; row < count; row++)
		place[row] = read_order(rows, row, range.machine_id, &orders->arena);
	return NULL;
}

struct error *order_list_add_latest(struct db *db, int64_t machine_id, size_t most, struct order_list *orders)
{
	return order_list_insert(db, (struct order_range){ .machine_id = machine_id, .to = INT32_MAX, .most = most },
				 orders->list.count, orders);
}

struct error *order_list_fetch(struct db *db, const struct measures *measures, const struct order_list *orders,
			       size_t first, size_t count, struct metric_matrix **out)
{
	AUTO_VECTOR VECTOR(struct matrix_run) runs = { 0 };
	for (size_t column = 0; column < count; column++) {
		const struct listed_order *order = &orders->list.items[first + column];
		for (size_t i = 0; i < order->run_count; i++)
			vector_push(&runs, { .id = order->runs[i], .column = column });
	}
	return metric_matrix_fetch(db, measures, runs.items, runs.count, out);
}

void order_list_clear(struct order_list *orders)
{
	vector_clear(&orders->list);
	arena_clear(&orders->arena);
}
