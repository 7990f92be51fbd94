#include "db/runs/series_orders.h"

#include "base/clock.h"
#include "base/text.h"
#include "db/pg/db.h"
#include "db/runs/run_dates.h"

void series_clear(struct series *series)
{
	vector_clear(&series->orders);
	arena_clear(&series->arena);
}

struct error *series_load(struct db *db, int64_t machine_id, const char *order, double time, struct series *series)
{
	enum { NAME, ID, POSITION, LAST_RUN, TIME, ARRIVAL, FIRST_RUN, START };
	static const char sql[] =
		"SELECT (SELECT name FROM run_order WHERE id = order_id), order_id, position, max(id),"
		"  min(order_time), min(stored_at), min(id), min(start_time)"
		" FROM run"
		" WHERE machine_id = $1"
		" GROUP BY order_id, position"
		" ORDER BY position, order_id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	AUTO_FREE char *name = order ? text_as_utf8(order) : NULL;
	series->machine_id = machine_id;
	series->stored = series->wanted = rows_count(rows);
	for (size_t row = 0; row < series->stored; row++) {
		vector_push(&series->orders, { .name = arena_text(&series->arena, rows_text(rows, row, NAME)),
					       .id = rows_i64(rows, row, ID),
					       .position = rows_i64(rows, row, POSITION),
					       .first_run = rows_i64(rows, row, FIRST_RUN),
					       .last_run = rows_i64(rows, row, LAST_RUN),
					       .time = rows_double(rows, row, TIME),
					       .arrival = rows_double(rows, row, ARRIVAL),
					       .start = rows_double(rows, row, START) });
		if (text_equal(rows_text(rows, row, NAME), name))
			series->wanted = row;
	}
	if (name && series->wanted == series->stored)
		vector_push(&series->orders,
			    { .name = arena_text(&series->arena, name), .time = time, .arrival = clock_now() });
	return NULL;
}

struct error *series_find_commits(struct db *db, struct series *series)
{
	size_t count = series->orders.count;
	struct hash_lengths lengths = { 0 };
	vector_for_each(order, &series->orders)
		hash_lengths_add(&lengths, order->name);
	AUTO_VECTOR struct strings names = { 0 };
	vector_for_each(order, &series->orders) {
		order->is_hash = order_is_hash(order->name, lengths);
		bool is_number = !order->is_hash && order_is_ambiguous(order->name);
		vector_push(&names, is_number ? NULL : order->name);
	}
	series->commits = arena_alloc(&series->arena, count + 1, sizeof *series->commits);
	return commits_find(db, names.items, count, series->commits);
}

struct sorted_order series_sortable(const struct series *series, size_t index)
{
	const struct series_order *order = &series->orders.items[index];
	struct commit_place commit = order->is_hash ? series->commits[index] : (struct commit_place){ 0 };
	bool has_time = commit.time && !date_is_ahead(commit.time, order->arrival);
	return (struct sorted_order){ .name = order->name,
				      .is_hash = order->is_hash,
				      .graph = commit.graph,
				      .commit = commit.id,
				      .time = has_time ? commit.time : order->time,
				      .index = index };
}
