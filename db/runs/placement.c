/* placement.c: where an order stands in its series, by model/order_sort.h. */
#include "base/text.h"
#include "db/analysis/analysis.h"
#include "db/commits/descent.h"
#include "db/locks.h"
#include "db/machine.h"
#include "db/pg/columns.h"
#include "db/runs/order.h"
#include "db/runs/series_orders.h"
#include "db/runs/side_lines.h"

static void series_sort(struct series *series)
{
	size_t count = series->orders.count;
	series->sorted = arena_alloc(&series->arena, count + 1, sizeof *series->sorted);
	for (size_t i = 0; i < count; i++)
		series->sorted[i] = series_sortable(series, i);
	orders_sort(series->sorted, count);
}

/* Where the order that is asked about belongs among the sorted ones. */
static size_t wanted_rank(const struct series *series)
{
	size_t rank = 0;
	while (series->sorted[rank].index != series->wanted)
		rank++;
	return rank;
}

struct order_ids VECTOR_OF(int64_t);

/* Adds the stored orders that the sort has given another predecessor. */
static void list_moved(const struct series *series, struct order_ids *moved)
{
	size_t expected = 0;
	for (size_t rank = 0; rank < series->orders.count; rank++) {
		size_t index = series->sorted[rank].index;
		if (index == series->stored)
			continue;
		if (index != expected)
			vector_push(moved, series->orders.items[index].id);
		expected = index + 1;
	}
}

/* If stored orders have moved, each order's position becomes its rank. */
static struct error *series_save(struct db *db, const struct series *series, bool *has_moved)
{
	static const char sql[] = "UPDATE run"
				  " SET position = rank"
				  " FROM unnest($2, $3) sorted(order_id, rank)"
				  " WHERE machine_id = $1 AND run.order_id = sorted.order_id AND position <> rank";
	AUTO_VECTOR struct order_ids moved = { 0 };
	list_moved(series, &moved);
	*has_moved = moved.count;
	if (!moved.count)
		return NULL;
	AUTO_DB_COLUMNS ranks = DB_COLUMNS(DB_I64, DB_I64);
	for (size_t rank = 0; rank < series->orders.count; rank++)
		db_columns_add_row(&ranks, DB_ARGS(db_i64(series->orders.items[series->sorted[rank].index].id),
						   db_i64((int64_t)rank)));
	TRY(db_exec(db, sql, DB_ARGS(db_i64(series->machine_id), db_column(&ranks, 0), db_column(&ranks, 1)), NULL));
	vector_for_each(order, &moved)
		TRY(analysis_queue(db, series->machine_id, *order));
	return NULL;
}

/* Frees the position of a new order. */
static struct error *make_room(struct db *db, const struct series *series, int64_t *position)
{
	static const char shift[] = "UPDATE run"
				    " SET position = position + 1"
				    " WHERE machine_id = $1 AND position >= $2";
	size_t rank = wanted_rank(series);
	bool has_moved;
	TRY(series_save(db, series, &has_moved));
	if (has_moved || !series->stored) {
		*position = (int64_t)rank;
		return NULL;
	}
	if (rank == series->stored) {
		*position = series->orders.items[rank - 1].position + 1;
		return NULL;
	}
	*position = series->orders.items[rank].position;
	return db_exec(db, shift, DB_ARGS(db_i64(series->machine_id), db_i64(*position)), NULL);
}

#define TEACH_ADVICE "`perfledger commits add --repo DIR` with a clone that has its history puts it in its place"

/* A commit that was taught before the latest one is usually an ancestor of some run's. */
static struct error *explain_early_place(struct db *db, const struct series *series, const char *latest, char **warning)
{
	struct descent descent;
	TRY(commits_find_descendant(db, &series->commits[series->wanted], series->commits, series->stored, &descent));
	if (descent.index == SIZE_MAX)
		*warning = xasprintf(
			"the commit %s has diverged from %s and was known first, so it is placed before it and is not the latest; "
			"after a force-push, `perfledger delete` the abandoned commits' runs; a run of another branch needs --branch",
			series->orders.items[series->wanted].name, latest);
	return NULL;
}

/* Says where ancestry did not settle the place of a new hash. A series without any known commit is left in peace. */
static struct error *explain_place(struct db *db, const struct series *series, char **warning)
{
	const struct series_order *orders = series->orders.items;
	const char *name = orders[series->wanted].name;
	const struct commit_place *own = &series->commits[series->wanted];
	bool has_known = false;
	size_t latest_related = SIZE_MAX;
	for (size_t rank = 0; rank < series->orders.count; rank++) {
		size_t index = series->sorted[rank].index;
		if (index == series->wanted || !series->sorted[rank].commit)
			continue;
		has_known = true;
		if (series->commits[index].graph == own->graph)
			latest_related = index;
	}
	if (!has_known || !orders[series->wanted].is_hash)
		return NULL;
	if (!own->id) {
		*warning = xasprintf("the commit %s is not known, so it is placed by time; " TEACH_ADVICE, name);
		return NULL;
	}
	if (latest_related == SIZE_MAX) {
		*warning =
			xasprintf("no known ancestry links the commit %s to the earlier runs, as in a shallow clone, "
				  "so it is placed by its own time; " TEACH_ADVICE,
				  name);
		return NULL;
	}
	if (series->commits[latest_related].id == own->id)
		return NULL;
	if (series->commits[latest_related].id > own->id)
		return explain_early_place(db, series, orders[latest_related].name, warning);
	size_t ancestor;
	TRY(commits_find_ancestor(db, own, &series->commits[latest_related], 1, &ancestor));
	if (ancestor == SIZE_MAX)
		*warning =
			xasprintf("the commit %s does not descend from %s, and is placed after it, as is right after "
				  "a force-push; a run of another branch needs --branch",
				  name, orders[latest_related].name);
	return NULL;
}

struct error *order_place(struct db *db, int64_t machine_id, const char *order, double time, int64_t *position,
			  char **warning)
{
	AUTO_SERIES series = { 0 };
	TRY(series_load(db, machine_id, order, time, &series));
	if (series.wanted < series.stored) {
		*position = series.orders.items[series.wanted].position;
		return NULL;
	}
	TRY(series_find_commits(db, &series));
	series_sort(&series);
	TRY(make_room(db, &series, position));
	return warning ? explain_place(db, &series, warning) : NULL;
}

struct error *order_assign_position(struct db *db, int64_t machine_id, const char *order, double time,
				    int64_t *position)
{
	return order_place(db, machine_id, order, time, position, NULL);
}

/* The first stored order that names the wanted one's commit, whether or not that is known, or SIZE_MAX. */
static size_t find_same_commit(const struct series *series)
{
	const struct series_order *wanted = &series->orders.items[series->wanted];
	struct hash_text own = order_commit(wanted->name);
	for (size_t i = 0; wanted->is_hash && i < series->stored; i++) {
		struct hash_text other = order_commit(series->orders.items[i].name);
		if (series->orders.items[i].is_hash &&
		    (text_after(own.text, other.text) || text_after(other.text, own.text)))
			return i;
	}
	return SIZE_MAX;
}

struct error *order_find_fork(struct db *db, int64_t machine_id, const char *order, double time, int64_t *run)
{
	AUTO_SERIES series = { 0 };
	*run = 0;
	if (!order)
		return NULL;
	TRY(series_load(db, machine_id, order, time, &series));
	TRY(series_find_commits(db, &series));
	size_t fork = find_same_commit(&series);
	if (fork == SIZE_MAX && series.commits[series.wanted].id)
		TRY(commits_find_ancestor(db, &series.commits[series.wanted], series.commits, series.stored, &fork));
	if (fork == SIZE_MAX && time && series.wanted < series.stored) {
		fork = series.wanted;
	} else if (fork == SIZE_MAX && time) {
		series_sort(&series);
		size_t rank = wanted_rank(&series);
		fork = rank ? series.sorted[rank - 1].index : SIZE_MAX;
	}
	if (fork < series.stored)
		*run = series.orders.items[fork].last_run;
	return NULL;
}

struct error *orders_sort_series(struct db *db, int64_t machine_id, bool *has_moved)
{
	AUTO_SERIES series = { 0 };
	TRY(series_load(db, machine_id, NULL, 0, &series));
	TRY(series_find_commits(db, &series));
	series_sort(&series);
	return series_save(db, &series, has_moved);
}

static struct error *lock_and_sort(struct db *db, int64_t machine_id, bool *has_moved)
{
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) machine = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(db_query(db, "SELECT name FROM machine WHERE id = $1", DB_ARGS(db_i64(machine_id)), &machine));
	if (!rows_count(machine))
		return NULL;
	TRY(lock_machine(db, rows_text(machine, 0, 0)));
	bool has_left;
	TRY(side_lines_move_runs(db, machine_id, &has_left));
	TRY(orders_sort_series(db, machine_id, has_moved));
	*has_moved |= has_left;
	return db_commit(TAKE(transaction));
}

struct error *orders_sort_all(struct db *db, size_t *moved)
{
	SCOPED(rows) machines = NULL;
	TRY(db_query(db, "SELECT id FROM machine WHERE " IS_HISTORY("machine") " ORDER BY id", DB_NO_ARGS, &machines));
	*moved = 0;
	for (size_t row = 0; row < rows_count(machines); row++) {
		bool has_moved = false;
		TRY(lock_and_sort(db, rows_i64(machines, row, 0), &has_moved));
		*moved += has_moved;
	}
	return NULL;
}
