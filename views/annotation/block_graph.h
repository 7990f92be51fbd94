/*
 * block_graph.h: one version of a function as a control-flow graph that is small enough to draw. Its JSON:
 *
 *   {"name", "event", "unit", "side", "version": as a side of the annotation, "block_count", "limited",
 *    "blocks": [{"kind": "code", "table", "filler" or "folded", "address", "end", "block_count", "instruction_count",
 *                "samples", "period", "entered", "marked", "exits": ["return", "jump", "stop" or "unknown"],
 *                "instructions": [{"index", and as in the annotation}]}],
 *    "edges": [{"from", "to", "kind": "next", "jump" or "table", "back"}]}
 *
 * Edges name blocks by their index. Of a long block, only the hottest instructions and the last are given.
 */
#pragma once

#include "model/pairing.h"
#include "resolver/disasm/annotation.h"
#include "resolver/flow/blocks.h"

/* One basic block, or several consecutive ones that are folded. */
struct graph_box {
	struct block block; /* The first, but with the instructions of all. */
	size_t block_count;
	unsigned exits; /* A bit for each block_exit. */
	struct cost cost;
	bool is_folded, is_marked;
};

/* It points into the version, which must outlive it. A zeroed one is empty. */
struct block_graph {
	const struct annotated_version *version;
	VECTOR(struct graph_box) boxes;
	struct block_edges edges; /* Between boxes. */
	size_t block_count;
	bool is_limited; /* Blocks were folded only because there are too many to lay out. */
};

/* Fills an empty `out`. ERR_INPUT, with the reason, if the machine code cannot be followed. */
MUST_USE struct error *block_graph_build(const struct annotated_version *version, bool folds_cold,
					 struct block_graph *out);
/* Appends the JSON. */
void block_graph_write(const struct block_graph *graph, enum side side, struct buffer *out);
void block_graph_clear(struct block_graph *graph);
#define AUTO_BLOCK_GRAPH __attribute__((cleanup(block_graph_clear))) struct block_graph
