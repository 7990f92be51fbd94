#include "resolver/perf/symbol_costs.h"

#include "base/hash.h"

/* For unresolved cost, the name is NULL and the address is the reason. */
struct symbol_cost_key {
	const char *name;
	uint64_t address;
	uint32_t file, event;
};

#define hash_symbol_cost(key) hash_u64((key).address + ((uint64_t)(key).file << 40) + ((uint64_t)(key).event << 56))
#define symbol_costs_equal(a, b) \
	((a).address == (b).address && (a).name == (b).name && (a).file == (b).file && (a).event == (b).event)
KHASH_INIT(symbol_cost, struct symbol_cost_key, uint32_t, 1, hash_symbol_cost, symbol_costs_equal)

struct symbol_costs symbol_costs_of(struct address_counts *counts, struct symbol_sources *sources)
{
	struct symbol_costs symbol_costs = { 0 };
	khash_t(symbol_cost) *numbers = kh_init(symbol_cost);
	vector_for_each(node, &counts->nodes) {
		if (node->map == ROOT_NODE)
			continue;
		const struct address_node *parent = &counts->nodes.items[node->parent];
		/* A parent comes before its children, so it has been looked up. */
		assert(parent->map == ROOT_NODE || parent->symbol_cost < symbol_costs.count);
		uint16_t event =
			parent->map == ROOT_NODE ? root_event(parent) : symbol_costs.items[parent->symbol_cost].event;
		struct location location;
		symbol_sources_locate_node(sources, node, &location);
		struct symbol_cost_key key = {
			.name = location.symbol.name,
			.address = location.symbol.name ? location.symbol.address.value : location.reason,
			.file = node->map == NO_MAP ? NO_MAP : sources->reader->maps.list.items[node->map].file,
			.event = event
		};
		int is_new;
		khint_t slot = kh_put(symbol_cost, numbers, key, &is_new);
		if (is_new) {
			kh_val(numbers, slot) = (uint32_t)symbol_costs.count;
			vector_push(&symbol_costs, { .location = location, .map = node->map, .event = event });
		}
		node->symbol_cost = kh_val(numbers, slot);
		assert(node->symbol_cost < symbol_costs.count);
		node->elf_address = location.address;
		cost_add(&symbol_costs.items[node->symbol_cost].cost, node->cost);
	}
	kh_destroy(symbol_cost, numbers);
	return symbol_costs;
}
