/* symbol_costs.h: a tally's addresses, looked up and summed by function. Each tally can be done on a thread of its own.
 */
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

/* After symbol_sources_open_used(). Gives each node its `site`, and the address that objdump prints. The caller clears
 * it. */
struct symbol_costs symbol_costs_of(struct address_counts *counts, struct symbol_sources *sources);
