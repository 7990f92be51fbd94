/* flow_graph.h: which of a function's instructions may follow which. */
#pragma once

#include "resolver/flow/control.h"

#define NO_NODE UINT32_MAX

struct flow_instruction {
	uint32_t offset;
	struct control control;
};

struct flow_edge {
	uint32_t from, to;
};
struct flow_edges VECTOR_OF(struct flow_edge);

/*
 * Its nodes are the instructions, and then one for each set of targets that indirect jumps share. Without those, an
 * interpreter would have a loop for each of its handlers. A zeroed graph is empty.
 */
struct flow_graph {
	VECTOR(struct flow_instruction) instructions; /* By offset. */
	uint32_t node_count;
	struct flow_edges edges;
	/* An indirect jump's targets are unknown. It is taken to go to all code that nothing else leads to. */
	bool is_guess;
	uint32_t guess_node; /* The node through which such jumps go, or 0. */
};

/* Fills an empty graph from the code's bytes. False if LLVM cannot decode them. */
bool flow_graph_build(const struct code *code, uint64_t address, struct flow_graph *out);
/* The instruction that covers an offset. */
uint32_t flow_graph_find(const struct flow_graph *graph, uint64_t offset);
void flow_graph_clear(struct flow_graph *graph);
#define AUTO_FLOW_GRAPH __attribute__((cleanup(flow_graph_clear))) struct flow_graph
