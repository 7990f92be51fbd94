#include "resolver/perf/address_counts.h"

#include "base/hash.h"

enum { FIRST_SLOTS = 1 << 10, SMALL_SLOTS = 1 << 14, LARGE_SLOTS = 1 << 19, LARGE_NODES = 1 << 19 };

static inline uint32_t hash_node(struct runtime_address address, uint32_t parent)
{
	return hash_u64(address.value + parent * 0x632be59bd9b4e019ULL);
}

/* Moves the nodes to an array that few recordings outgrow. Pages that are never touched take no memory. */
static void reserve_large(struct address_counts *counts)
{
	struct address_node *nodes = xmalloc_large(LARGE_NODES * sizeof *nodes);
	memcpy(nodes, counts->nodes.items, counts->nodes.count * sizeof *nodes);
	free(counts->nodes.items);
	counts->nodes.items = nodes;
	counts->nodes.capacity = LARGE_NODES;
}

static inline bool node_is(const struct address_node *node, uint32_t parent, struct mapped_address at)
{
	return node->address.value == at.address.value && node->parent == parent && node->map == at.map;
}

static inline void fill_slot(struct address_counts *counts, uint32_t slot, uint32_t hash, uint32_t node)
{
	counts->slots[slot & counts->slot_mask] = (hash & ~counts->slot_mask) | (node + 1);
}

static void grow(struct address_counts *counts)
{
	size_t size = counts->slots ? 4 * ((size_t)counts->slot_mask + 1) : FIRST_SLOTS;
	if (size == SMALL_SLOTS * 4) {
		reserve_large(counts);
		size = LARGE_SLOTS;
	}
	free(counts->slots);
	counts->slots = memset(xmalloc_large(size * sizeof *counts->slots), 0, size * sizeof *counts->slots);
	counts->slot_mask = (uint32_t)(size - 1);
	for (uint32_t i = 0; i < counts->nodes.count; i++) {
		uint32_t hash = hash_node(counts->nodes.items[i].address, counts->nodes.items[i].parent), slot = hash;
		while (counts->slots[slot & counts->slot_mask])
			slot++;
		fill_slot(counts, slot, hash, i);
	}
}

static __attribute__((noinline)) uint32_t add_node(struct address_counts *counts, uint32_t slot, uint32_t parent,
						   struct mapped_address at)
{
	uint32_t number = (uint32_t)counts->nodes.count;
	struct address_node *node = vector_add(&counts->nodes);
	node->address = at.address;
	node->parent = parent;
	node->map = at.map;
	node->first = UINT64_MAX;
	fill_slot(counts, slot, hash_node(at.address, parent), number);
	if (counts->nodes.count > counts->slot_mask / 2)
		grow(counts);
	return number;
}

/* Moves *slot on to one that is empty or agrees with the hash. Returns its node's number from 1, or 0. */
static inline uint32_t next_candidate(const struct address_counts *counts, uint32_t hash, uint32_t *slot)
{
	for (uint32_t mask = counts->slot_mask;; ++*slot) {
		uint32_t content = counts->slots[*slot & mask];
		if ((content ^ hash) <= mask || !content)
			return content & mask;
	}
}

/* khash would keep keys and values in arrays of their own, which costs a second cache miss on every sample. */
static inline uint32_t find_node(struct address_counts *counts, uint32_t parent, struct mapped_address at)
{
	for (uint32_t hash = hash_node(at.address, parent), slot = hash;; slot++) {
		uint32_t candidate = next_candidate(counts, hash, &slot);
		if (!candidate)
			return add_node(counts, slot, parent, at);
		if (node_is(&counts->nodes.items[candidate - 1], parent, at))
			return candidate - 1;
	}
}

static inline uint32_t find_root(struct address_counts *counts, uint32_t pid, uint16_t event)
{
	uint64_t key = (uint64_t)pid << 32 | event;
	if (!counts->slots)
		grow(counts);
	else if (counts->nodes.items[counts->root].address.value == key)
		return counts->root;
	counts->last_stack.count = 0;
	return counts->root = find_node(counts, 0, (struct mapped_address){ .address = { key }, .map = ROOT_NODE });
}

static inline void count(struct address_node *node, const struct sample *sample)
{
	node->cost.samples++;
	node->cost.period += sample->period;
	node->first = MIN(node->first, sample->time);
	node->last = MAX(node->last, sample->time);
}

/* In three rounds over a few samples at a time, so that their cache misses overlap. */
void address_counts_add_samples(struct address_counts *counts, const struct batch *batch)
{
	enum { ROUND = 256 };
	struct {
		uint32_t root, hash, likely_node;
	} notes[ROUND];
	for (size_t done = 0; done < batch->samples.count; done += ROUND) {
		const struct sample *samples = batch->samples.items + done;
		size_t taken = MIN(batch->samples.count - done, (size_t)ROUND);
		for (size_t i = 0; i < taken; i++) {
			notes[i].root = find_root(counts, samples[i].mode == MODE_USER ? samples[i].pid : KERNEL_PID,
						  samples[i].event);
			notes[i].hash = hash_node(samples[i].ip, notes[i].root);
			__builtin_prefetch(&counts->slots[notes[i].hash & counts->slot_mask]);
		}
		for (size_t i = 0; i < taken; i++) {
			uint32_t slot = notes[i].hash, candidate = next_candidate(counts, notes[i].hash, &slot);
			notes[i].likely_node = MAX(candidate, 1) - 1;
			__builtin_prefetch(&counts->nodes.items[notes[i].likely_node]);
			__builtin_prefetch(&counts->nodes.items[notes[i].likely_node].last);
		}
		for (size_t i = 0; i < taken; i++) {
			uint32_t node = notes[i].likely_node;
			if (!node_is(&counts->nodes.items[node], notes[i].root, sampled_address(&samples[i])))
				node = find_node(counts, notes[i].root, sampled_address(&samples[i]));
			count(&counts->nodes.items[node], &samples[i]);
		}
	}
}

void address_counts_add_stack(struct address_counts *counts, const struct sample *sample,
			      const struct call_stack *stack)
{
	uint32_t node = find_root(counts, sample->pid, sample->event);
	vector_reserve(&counts->last_stack, stack->count);
	/* The outer frames are mostly those of the previous sample, and need no lookup. */
	size_t depth = 0;
	for (; depth < MIN(counts->last_stack.count, stack->count); depth++) {
		const struct address_node *known = &counts->nodes.items[counts->last_stack.items[depth]];
		const struct mapped_address *at = &stack->items[stack->count - 1 - depth];
		if (known->address.value != at->address.value || known->map != at->map)
			break;
		node = counts->last_stack.items[depth];
	}
	for (; depth < stack->count; depth++)
		counts->last_stack.items[depth] = node =
			find_node(counts, node, stack->items[stack->count - 1 - depth]);
	counts->last_stack.count = stack->count;
	count(&counts->nodes.items[node], sample);
}

static uint32_t find_map(const struct address_spaces *spaces, struct address_space space, struct mapped_address at)
{
	uint32_t map = address_spaces_find(spaces, space, at.address);
	return map == NO_MAP && at.map == IN_KERNEL ? WHOLE_KERNEL_MAP : map;
}

uint32_t map_holding(const struct address_spaces *spaces, struct mapped_address at, uint32_t pid, uint64_t time)
{
	if (at.map != IN_PROCESS && at.map != IN_KERNEL)
		return at.map;
	return find_map(spaces,
			process_space_at(address_spaces_process(spaces, at.map == IN_KERNEL ? KERNEL_PID : pid), time),
			at);
}

/* AArch64's instructions are aligned, so inside_call() gives the last byte of one. */
static struct runtime_address without_signature(struct runtime_address caller, uint64_t signature_bits)
{
	return (struct runtime_address){ caller.value % 4 == 3 ? caller.value & ~signature_bits : caller.value };
}

struct mapped_address caller_with_map(const struct address_spaces *spaces, struct mapped_address at,
				      const struct sample *sample, uint64_t signature_bits)
{
	if (at.map == IN_PROCESS)
		at.address = without_signature(at.address, signature_bits);
	at.map = map_holding(spaces, at, sample->pid, sample->time);
	return at;
}

bool address_counts_find_maps(struct address_counts *counts, const struct address_spaces *spaces,
			      uint64_t signature_bits)
{
	struct address_node *nodes = counts->nodes.items;
	for (size_t i = counts->nodes.count; i-- > 0;) {
		struct address_node *parent = &nodes[nodes[i].map == ROOT_NODE ? i : nodes[i].parent];
		parent->first = MIN(parent->first, nodes[i].first);
		parent->last = MAX(parent->last, nodes[i].last);
	}
	/* Nothing is added from now on, so the slots can hold each node's root. */
	uint32_t *roots = counts->slots, root = UINT32_MAX;
	const struct process *kernel = address_spaces_process(spaces, KERNEL_PID), *process = NULL;
	vector_for_each(node, &counts->nodes) {
		roots[node - nodes] = node->map == ROOT_NODE ? (uint32_t)(node - nodes) : roots[node->parent];
		if (node->map != IN_PROCESS && node->map != IN_KERNEL)
			continue;
		if (root != roots[node - nodes]) {
			root = roots[node - nodes];
			process = address_spaces_process(spaces, root_pid(&nodes[root]));
		}
		if (node->map == IN_PROCESS && !node->cost.samples)
			node->address = without_signature(node->address, signature_bits);
		struct mapped_address at = { .address = node->address, .map = node->map };
		struct address_space first = process_space_at(at.map == IN_KERNEL ? kernel : process, node->first);
		struct address_space last =
			node->last == node->first
				? first
				: process_space_at(at.map == IN_KERNEL ? kernel : process, node->last);
		node->map = find_map(spaces, first, at);
		if (first.generation != last.generation ||
		    (first.tree != last.tree && node->map != find_map(spaces, last, at)))
			return false;
	}
	return true;
}

uint32_t *address_counts_pids(const struct address_counts *counts)
{
	uint32_t *pids = xcalloc(counts->nodes.count, sizeof *pids);
	vector_for_each(node, &counts->nodes)
		pids[node - counts->nodes.items] = node->map == ROOT_NODE ? root_pid(node) : pids[node->parent];
	return pids;
}

void address_counts_clear(struct address_counts *counts)
{
	vector_clear(&counts->nodes);
	vector_clear(&counts->last_stack);
	free(counts->slots);
	*counts = (struct address_counts){ 0 };
}
