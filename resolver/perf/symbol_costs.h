/* symbol_costs.h: address counts, looked up and summed by function. Threads may each work on their own counts. */
#pragma once

#include "resolver/perf/symbol_sources.h"

/* A symbol of one file, or its cost that is unresolved for one reason, in one event. */
struct symbol_cost {
	struct location location;
	uint32_t map; /* Any of the file's, or NO_MAP. */
	uint16_t event;
	struct cost cost;
};
struct symbol_costs VECTOR_OF(struct symbol_cost);

/* After symbol_sources_open_used(). Sets each node's `symbol_cost` and `elf_address`. The caller clears it. */
struct symbol_costs symbol_costs_of(struct address_counts *counts, struct symbol_sources *sources);
