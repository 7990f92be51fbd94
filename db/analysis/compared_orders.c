#include "db/analysis/compared_orders.h"

#include "compare/run_metrics.h"

/* A patch run may be sent against another, and that against a third. */
enum { MOST_PATCHES_IN_A_ROW = 4 };

/* Follows a patch run's bases to one that is in a history. *run is 0 if they lead to none. */
static struct error *find_history(struct db *db, int64_t *run, struct run_position *at)
{
	AUTO_ARENA arena = { 0 };
	for (int step = 0; at->kind == SERIES_PATCHES; step++) {
		struct run_base base;
		TRY(run_base_find(db, *run, &arena, &base));
		*run = step < MOST_PATCHES_IN_A_ROW ? base.run.id : 0;
		if (!*run)
			break;
		TRY(run_position_load(db, *run, at));
	}
	return NULL;
}

static size_t most_orders(const struct order_list *orders)
{
	size_t results = 1;
	vector_for_each(order, &orders->list)
		results = MAX(results, order->results);
	return MIN(HISTORY_RUNS, MAX(LEAST_HISTORY_RUNS, HISTORY_RESULTS / results));
}

static struct error *add_history(struct db *db, int64_t run, struct run_position at, struct compared_orders *out)
{
	struct order_list *orders = &out->orders;
	struct run_position fork = { 0 };
	int64_t fork_run = 0;
	TRY(order_list_insert(
		db, (struct order_range){ .machine_id = at.machine_id, .to = at.position, .most = HISTORY_RUNS }, 0,
		orders));
	if (at.kind == SERIES_BRANCH)
		TRY(branch_find_fork(db, run, &fork_run));
	if (fork_run) {
		TRY(run_position_load(db, fork_run, &fork));
		TRY(order_list_insert(db,
				      (struct order_range){ .machine_id = fork.machine_id,
							    .to = fork.position,
							    .most = HISTORY_RUNS - orders->list.count },
				      0, orders));
	}
	size_t dropped = orders->list.count - MIN(orders->list.count, most_orders(orders));
	orders->list.count -= dropped;
	struct listed_order *first = orders->list.items;
	assert(first);
	memmove(first, first + dropped, orders->list.count * sizeof *first);
	out->older[0] = (struct older_order){ .machine_id = first->machine_id, .position = first->position - 1 };
	if (first->machine_id != fork.machine_id)
		out->older[1] = (struct older_order){ .machine_id = fork.machine_id, .position = fork.position };

	/* A patch lacks what later commits did, so their steps would look like spikes. It gets them only in need. */
	size_t least = out->is_patch ? LEVEL_RUNS : LEAST_HISTORY_RUNS;
	if (orders->list.count >= least)
		return NULL;
	struct order_range later = { .machine_id = at.machine_id,
				     .from = at.position + 1,
				     .to = INT32_MAX,
				     .most = least - orders->list.count,
				     .keeps_first = true };
	return order_list_insert(db, later, orders->list.count, orders);
}

static size_t find_column(const struct order_list *orders, struct run_position at)
{
	vector_for_each(order, &orders->list)
		if (order->machine_id == at.machine_id && order->position == at.position)
			return (size_t)(order - orders->list.items);
	return NO_COLUMN;
}

static struct error *insert_order(struct db *db, int64_t machine_id, int64_t position, size_t at,
				  struct order_list *orders)
{
	return order_list_insert(
		db, (struct order_range){ .machine_id = machine_id, .from = position, .to = position, .most = 1 }, at,
		orders);
}

/* Appends the order unless it is listed. */
static struct error *add_order(struct db *db, struct run_position at, struct order_list *orders, size_t *column)
{
	if (find_column(orders, at) == NO_COLUMN)
		TRY(insert_order(db, at.machine_id, at.position, orders->list.count, orders));
	*column = find_column(orders, at);
	return NULL;
}

static void narrow(struct listed_order *order, struct run_ref run)
{
	order->run = run;
	while (!run.pooled && order->run_count > 1 && order->runs[0] != run.id) {
		order->runs++;
		order->run_count--;
	}
	order->run_count = run.pooled ? order->run_count : 1;
}

/* Two runs of one order each get a column, the older first. */
static struct error *separate(struct db *db, const struct run_ref runs[SIDES], struct compared_orders *out)
{
	size_t column = out->column[AFTER];
	struct listed_order shared = out->orders.list.items[column];
	bool are_same =
		runs[BEFORE].pooled == runs[AFTER].pooled && (runs[AFTER].pooled || runs[BEFORE].id == runs[AFTER].id);
	if (out->column[BEFORE] != column || are_same || shared.run_count == 1)
		return NULL;
	out->history++;
	out->column[runs[BEFORE].id > runs[AFTER].id ? BEFORE : AFTER]++;
	return insert_order(db, shared.machine_id, shared.position, column, &out->orders);
}

static void find_neighbours(const struct run_position at[SIDES], int64_t base, struct compared_orders *out)
{
	const struct listed_order *orders = out->orders.list.items;
	size_t before = out->column[BEFORE], after = out->column[AFTER];
	out->last_in_history = out->is_patch ? base : after ? orders[after - 1].run.id : 0;
	if (before >= out->history)
		return;
	out->own_from = before;
	while (at[BEFORE].kind != SERIES_PATCHES && out->own_from &&
	       orders[out->own_from - 1].machine_id == at[BEFORE].machine_id)
		out->own_from--;
}

struct error *compared_orders_load(struct db *db, struct run_ref before, struct run_ref after, bool same_machine,
				   struct compared_orders *out)
{
	const struct run_ref runs[SIDES] = { [BEFORE] = before, [AFTER] = after };
	struct run_position at[SIDES] = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		if (runs[side].id)
			TRY(run_position_load(db, runs[side].id, &at[side]));
	out->is_patch = at[AFTER].kind == SERIES_PATCHES;
	bool is_its_base = out->is_patch && before.id && same_machine;
	enum side anchor = is_its_base && at[BEFORE].kind != SERIES_PATCHES ? BEFORE : AFTER;
	struct run_position end = at[anchor];
	int64_t last = runs[anchor].id;
	TRY(find_history(db, &last, &end));
	if (last)
		TRY(add_history(db, last, end, out));

	out->column[BEFORE] = NO_COLUMN;
	if (is_its_base)
		TRY(add_order(db, at[BEFORE], &out->orders, &out->column[BEFORE]));
	TRY(add_order(db, at[AFTER], &out->orders, &out->column[AFTER]));
	out->history = out->orders.list.count;
	if (before.id)
		TRY(add_order(db, at[BEFORE], &out->orders, &out->column[BEFORE]));
	TRY(separate(db, runs, out));
	for (enum side side = BEFORE; side < SIDES; side++)
		if (runs[side].id)
			narrow(&out->orders.list.items[out->column[side]], runs[side]);
	find_neighbours(at, last, out);
	return NULL;
}

struct error *compared_orders_extend(struct db *db, struct compared_orders *compared, struct older_search *search)
{
	size_t known = compared->orders.list.count;
	search->most_orders = SERIES_LIMIT - known;
	for (size_t i = 0; i < COUNT_OF(compared->older); i++)
		TRY(older_search_series(db, search, compared->older[i].machine_id, compared->older[i].position));
	vector_for_each(order, &search->found)
		TRY(insert_order(db, order->machine_id, order->position, 0, &compared->orders));
	size_t added = compared->orders.list.count - known;
	compared->history += added;
	compared->own_from += compared->own_from ? added : 0;
	for (enum side side = BEFORE; side < SIDES; side++)
		compared->column[side] += added;
	return NULL;
}
