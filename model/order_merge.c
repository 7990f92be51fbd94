#include "model/order_merge.h"

#include <strings.h>

#include "base/text.h"
#include "base/vector.h"

struct indexes VECTOR_OF(size_t);

/* An order that one or more of the series have. */
struct node {
	struct sorted_order order; /* Its index is the node's. */
	struct indexes earlier;	   /* The nodes just before it, in its chain and in each series. */
	bool is_reached;
	size_t position;
};

struct nodes VECTOR_OF(struct node);

/* The spellings of one hash become neighbours, the shortest first. */
static int compare_spellings(const void *left, const void *right)
{
	const char *a = (*(const struct merged_order *const *)left)->order.name;
	const char *b = (*(const struct merged_order *const *)right)->order.name;
	return COMPARE(order_is_dirty(a), order_is_dirty(b)) ?: strcasecmp(a, b) ?: strcmp(a, b);
}

/* Whether the last of these is the same order as the others. A series that keeps two spellings apart has a reason. */
static bool joins(struct merged_order *const *group, size_t last)
{
	for (size_t i = 0; i < last; i++)
		if (group[i]->series == group[last]->series)
			return false;
	const struct sorted_order *a = &group[last - 1]->order, *b = &group[last]->order;
	return text_equal(a->name, b->name) || (a->is_hash && b->is_hash && order_is_same_revision(a->name, b->name));
}

/* Leaves the index of each order's node in its position. */
static void add_nodes(struct merged_order *orders, size_t count, struct nodes *nodes)
{
	AUTO_VECTOR VECTOR(struct merged_order *) by_name = { 0 };
	for (size_t i = 0; i < count; i++)
		vector_push(&by_name, &orders[i]);
	vector_sort(&by_name, compare_spellings);
	for (size_t i = 0, first = 0; i < count; i++) {
		struct sorted_order order = by_name.items[i]->order;
		if (i && joins(by_name.items + first, i - first)) {
			/* The longest spelling stands for the order, with the earliest time. */
			nodes->count--;
			order.time = MIN(order.time, nodes->items[nodes->count].order.time);
		} else {
			first = i;
		}
		by_name.items[i]->position = order.index = nodes->count;
		vector_push(nodes, { .order = order });
	}
}

static void link_chains(struct nodes *nodes, struct sorted_order *sorted)
{
	orders_sort_by_chain(sorted, nodes->count);
	for (size_t i = 1; i < nodes->count; i++)
		if (orders_share_chain(&sorted[i - 1], &sorted[i]))
			vector_push(&nodes->items[sorted[i].index].earlier, sorted[i - 1].index);
}

/* Gives the node the next time, after all that come before it. A contradiction ends at a node that has been reached. */
static void set_times(struct nodes *nodes, size_t start, double *next)
{
	AUTO_VECTOR struct indexes path = { 0 };
	if (!nodes->items[start].is_reached)
		vector_push(&path, start);
	while (path.count) {
		struct node *node = &nodes->items[path.items[path.count - 1]];
		node->is_reached = true;
		if (node->earlier.count) {
			size_t earlier = node->earlier.items[--node->earlier.count];
			if (!nodes->items[earlier].is_reached)
				vector_push(&path, earlier);
		} else {
			node->order.time = (*next)++;
			path.count--;
		}
	}
}

void orders_merge(struct merged_order *orders, size_t count)
{
	if (!count)
		return;
	AUTO_VECTOR struct nodes nodes = { 0 };
	add_nodes(orders, count, &nodes);
	AUTO_FREE struct sorted_order *sorted = xcalloc(count, sizeof *sorted);
	for (size_t i = 0; i < nodes.count; i++)
		sorted[i] = nodes.items[i].order;
	link_chains(&nodes, sorted);
	for (size_t i = 1; i < count; i++)
		if (orders[i - 1].series == orders[i].series)
			vector_push(&nodes.items[orders[i].position].earlier, orders[i - 1].position);

	orders_sort(sorted, nodes.count);
	double next = 0;
	for (size_t i = 0; i < nodes.count; i++)
		set_times(&nodes, sorted[i].index, &next);
	/* This changes the sequence only where the series contradict a chain. */
	for (size_t i = 0; i < nodes.count; i++)
		sorted[i] = nodes.items[i].order;
	orders_sort(sorted, nodes.count);

	for (size_t i = 0; i < nodes.count; i++)
		nodes.items[sorted[i].index].position = i;
	for (size_t i = 0; i < count; i++)
		orders[i].position = nodes.items[orders[i].position].position;
	vector_for_each(node, &nodes)
		vector_clear(&node->earlier);
}
