/*
 * loops.h: a graph's loops, and how they nest. A depth-first search from node 0 orders the nodes. A loop is a header
 * and those of its descendants that lead back to it through other descendants. So one with several entries counts too.
 */
#pragma once

#include "resolver/flow/flow_graph.h"

#define NO_LOOP UINT32_MAX

struct loop {
	uint32_t header;
	uint32_t parent; /* A later loop, or NO_LOOP. */
};

/* A zeroed one is empty. */
struct loops {
	VECTOR(struct loop) list;
	uint32_t *innermost; /* By node, or NO_LOOP. */
};

/* Fills an empty `out`. False if the loops nest so deeply that it would take too long. */
bool loops_find(uint32_t node_count, const struct flow_edges *edges, struct loops *out);
/* Also through an inner loop. */
bool loops_contain(const struct loops *loops, uint32_t loop, uint32_t node);
void loops_clear(struct loops *loops);
#define AUTO_LOOPS __attribute__((cleanup(loops_clear))) struct loops
