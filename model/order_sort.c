#include "model/order_sort.h"

#include "base/alloc.h"

/* Unknown hashes are ordered only where they are the same commit. */
static int compare_chains(const struct sorted_order *a, const struct sorted_order *b)
{
	int order = COMPARE(a->is_hash, b->is_hash) ?: COMPARE(a->graph, b->graph);
	return order || !a->is_hash || a->graph ? order
						: strcmp(order_commit(a->name).text, order_commit(b->name).text);
}

static int compare_times(const struct sorted_order *a, const struct sorted_order *b)
{
	return COMPARE(a->time, b->time) ?: COMPARE(a->index, b->index);
}

static int compare_by_chain(const void *left, const void *right)
{
	const struct sorted_order *a = left, *b = right;
	int order = compare_chains(a, b);
	if (!order && a->is_hash)
		order = COMPARE(a->commit, b->commit) ?: COMPARE(order_is_dirty(a->name), order_is_dirty(b->name));
	else if (!order)
		order = order_compare(a->name, b->name);
	return order ?: compare_times(a, b);
}

void orders_sort_by_chain(struct sorted_order *orders, size_t count)
{
	qsort(orders, count, sizeof *orders, compare_by_chain);
}

bool orders_share_chain(const struct sorted_order *a, const struct sorted_order *b)
{
	return compare_chains(a, b) == 0;
}

/* An order, and the one of its chain by whose time it is placed. */
struct timed_order {
	struct sorted_order order, clock;
	size_t rank; /* In its chain. */
};

static int compare_by_clock(const void *left, const void *right)
{
	const struct timed_order *a = left, *b = right;
	return compare_times(&a->clock, &b->clock) ?: COMPARE(a->rank, b->rank);
}

static bool is_same_commit(const struct sorted_order *a, const struct sorted_order *b)
{
	return a->is_hash && a->commit == b->commit && orders_share_chain(a, b);
}

void orders_sort(struct sorted_order *orders, size_t count)
{
	if (count < 2)
		return;
	orders_sort_by_chain(orders, count);
	AUTO_FREE struct timed_order *timed = xcalloc(count, sizeof *timed);
	/* An order existed by the time of any that follows it, however late it was measured. */
	for (size_t i = count; i-- > 0;) {
		bool is_late = i + 1 < count && orders_share_chain(&orders[i], &orders[i + 1]) &&
			       compare_times(&orders[i], &timed[i + 1].clock) > 0;
		timed[i] = (struct timed_order){ orders[i], is_late ? timed[i + 1].clock : orders[i], i };
	}
	/* Nothing comes between HASH and HASH-dirty. */
	for (size_t i = 1; i < count; i++)
		if (is_same_commit(&orders[i - 1], &orders[i]))
			timed[i].clock = timed[i - 1].clock;
	qsort(timed, count, sizeof *timed, compare_by_clock);
	for (size_t i = 0; i < count; i++)
		orders[i] = timed[i].order;
}
