#include "resolver/perf/symbol_costs.h"

#include "base/hash.h"

/* For unresolved cost, the name is NULL and the address is the reason. */
struct site_key {
	const char *name;
	uint64_t address;
	uint32_t file, event;
};

#define hash_site(key) hash_u64((key).address + ((uint64_t)(key).file << 40) + ((uint64_t)(key).event << 56))
#define sites_equal(a, b) \
	((a).address == (b).address && (a).name == (b).name && (a).file == (b).file && (a).event == (b).event)
KHASH_INIT(site, struct site_key, uint32_t, 1, hash_site, sites_equal)

struct sites sites_of_tally(struct tally *tally, struct sources *sources)
{
	struct sites sites = { 0 };
	khash_t(site) *numbers = kh_init(site);
	vector_for_each(node, &tally->nodes) {
		if (node->map == TALLY_ROOT)
			continue;
		const struct tally_node *parent = &tally->nodes.items[node->parent];
		uint16_t event = parent->map == TALLY_ROOT ? root_event(parent) : sites.items[parent->site].event;
		struct location location = sources_locate(sources, (struct place){ node->address, node->map });
		struct site_key key = { location.symbol.name,
					location.symbol.name ? location.symbol.address : location.reason,
					node->map == NO_MAP ? NO_MAP : sources->reader->maps.list.items[node->map].file,
					event };
		int is_new;
		khint_t slot = kh_put(site, numbers, key, &is_new);
		if (is_new) {
			kh_val(numbers, slot) = (uint32_t)sites.count;
			vector_push(&sites, { location, node->map, event });
		}
		node->site = kh_val(numbers, slot);
		node->address = location.address;
		cost_add(&sites.items[node->site].cost, node->cost);
	}
	kh_destroy(site, numbers);
	return sites;
}
