/*
 * order_sort.h: the order of a series' history.
 *
 * Hashes whose commits are related follow their ancestry, and names follow order_compare(). Each such chain keeps its
 * own order whatever the clocks say. Time only interleaves the chains, and the hashes of which nothing is known.
 */
#pragma once

#include "model/order.h"

struct sorted_order {
	const char *name;
	bool is_hash;
	int64_t graph, commit; /* Of a hash whose commit is known, or 0. Within a graph, later commits are larger. */
	double time;
	size_t index; /* Its place before the sort, which breaks ties. */
};

void orders_sort(struct sorted_order *orders, size_t count);

/* Only the first step of that: each chain's orders become adjacent, the oldest first. */
void orders_sort_by_chain(struct sorted_order *orders, size_t count);
bool orders_share_chain(const struct sorted_order *a, const struct sorted_order *b);
