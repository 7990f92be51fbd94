/*
 * order_merge.h: one sequence for the orders of several series, as a chart that overlays them needs.
 *
 * Ancestry and names decide as in model/order_sort.h. What they leave open keeps the order that it has in each series,
 * unless the series contradict each other. Time decides only the rest.
 */
#pragma once

#include "model/order_sort.h"

struct merged_order {
	struct sorted_order order; /* Its index is ignored. */
	size_t series;
	size_t position; /* The result, from 0. Series share it where they have one order, however a hash is spelled. */
};

/* Each series' orders are adjacent, and oldest first. */
void orders_merge(struct merged_order *orders, size_t count);
