/* blocks.h: a function's basic blocks, and the edges between them that are known. It leaves out the graph's guesses. */
#pragma once

#include "resolver/flow/flow_graph.h"

/* Where control may go from a block, other than along its edges. */
enum block_exit {
	EXIT_NONE,
	EXIT_RETURN,  /* Or a jump that can only be a tail call. */
	EXIT_JUMP,    /* To another symbol. */
	EXIT_STOP,    /* A trap, or a call that never returns. */
	EXIT_UNKNOWN, /* Such as an indirect jump whose table was not found. */
};

struct block {
	uint32_t first, count; /* Of the graph's instructions. A jump table has none, and follows its first jump. */
	enum block_exit exit;
	bool is_entered; /* It is the first, or an edge leads to it. */
	bool is_filler;	 /* Data, or padding that nothing leads to. It has no edges. */
};

enum edge_kind { EDGE_NEXT, EDGE_JUMP, EDGE_TABLE };

struct block_edge {
	uint32_t from, to;
	enum edge_kind kind;
	bool is_back; /* It repeats a loop. */
};
struct block_edges VECTOR_OF(struct block_edge);

/* A zeroed one is empty. */
struct blocks {
	VECTOR(struct block) list; /* By address. Each instruction is in one. */
	struct block_edges edges;
};

/* Fills an empty `out` for a function of `size` bytes. False if its loops nest too deeply. */
bool blocks_find(const struct flow_graph *graph, uint64_t address, uint64_t size, struct blocks *out);
/* Sorts them, and leaves one edge from each block to each other. */
void block_edges_merge(struct block_edges *edges);
void blocks_clear(struct blocks *blocks);
#define AUTO_BLOCKS __attribute__((cleanup(blocks_clear))) struct blocks
