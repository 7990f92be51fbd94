#include "resolver/perf/address_counts.h"

#include "base/hash.h"

enum { FIRST_SLOTS = 1 << 10, SMALL_SLOTS = 1 << 14, ROOMY_SLOTS = 1 << 19, ROOMY_NODES = 1 << 19 };

static inline uint32_t hash_node(uint64_t address, uint32_t parent)
{
	return hash_u64(address + parent * 0x632be59bd9b4e019ULL);
}

/* Once a tally is not small, its nodes get room that they seldom outgrow. What is never touched costs nothing. */
static void make_room(struct tally *tally)
{
	struct tally_node *roomy = xmalloc_large(ROOMY_NODES * sizeof *roomy);
	memcpy(roomy, tally->nodes.items, tally->nodes.count * sizeof *roomy);
	free(tally->nodes.items);
	tally->nodes.items = roomy;
	tally->nodes.capacity = ROOMY_NODES;
}

static void grow(struct tally *tally)
{
	size_t size = tally->slots ? 4 * ((size_t)tally->slot_mask + 1) : FIRST_SLOTS;
	if (size == SMALL_SLOTS * 4) {
		make_room(tally);
		size = ROOMY_SLOTS;
	}
	free(tally->slots);
	tally->slots = memset(xmalloc_large(size * sizeof *tally->slots), 0, size * sizeof *tally->slots);
	tally->slot_mask = (uint32_t)(size - 1);
	for (uint32_t i = 0; i < tally->nodes.count; i++) {
		uint32_t slot = hash_node(tally->nodes.items[i].address, tally->nodes.items[i].parent);
		while (tally->slots[slot & tally->slot_mask])
			slot++;
		tally->slots[slot & tally->slot_mask] = i + 1;
	}
}

static __attribute__((noinline)) uint32_t add_node(struct tally *tally, uint32_t *slot, uint32_t parent,
						   struct place place)
{
	vector_push(&tally->nodes, (struct tally_node){ place.address, parent, place.map, .first = UINT64_MAX });
	*slot = (uint32_t)tally->nodes.count;
	if (tally->nodes.count > tally->slot_mask / 2)
		grow(tally);
	return (uint32_t)tally->nodes.count - 1;
}

/* khash would keep keys and values in arrays of their own, which costs a second cache miss on every sample. */
static inline uint32_t find_node(struct tally *tally, uint32_t parent, struct place place)
{
	for (uint32_t hash = hash_node(place.address, parent);; hash++) {
		uint32_t *slot = &tally->slots[hash & tally->slot_mask];
		if (!*slot)
			return add_node(tally, slot, parent, place);
		const struct tally_node *node = &tally->nodes.items[*slot - 1];
		if (node->address == place.address && node->parent == parent && node->map == place.map)
			return *slot - 1;
	}
}

static inline uint32_t find_root(struct tally *tally, uint32_t pid, uint16_t event)
{
	uint64_t key = (uint64_t)pid << 32 | event;
	if (!tally->slots)
		grow(tally);
	else if (tally->nodes.items[tally->root].address == key)
		return tally->root;
	tally->trail.count = 0;
	return tally->root = find_node(tally, 0, (struct place){ key, TALLY_ROOT });
}

static inline void count(struct tally_node *node, const struct sample *sample)
{
	node->cost.samples++;
	node->cost.period += sample->period;
	node->first = MIN(node->first, sample->time);
	node->last = MAX(node->last, sample->time);
}

static inline struct place place_of_sample(const struct sample *sample)
{
	static const uint32_t maps[] = {
		[MODE_USER] = IN_PROCESS, [MODE_KERNEL] = IN_KERNEL, [MODE_ELSEWHERE] = NO_MAP
	};
	return (struct place){ sample->ip, maps[sample->mode] };
}

/* In three rounds over a few samples at a time, so that their cache misses overlap. */
void tally_add_samples(struct tally *tally, const struct batch *batch)
{
	enum { ROUND = 64 };
	uint32_t roots[ROUND], hashes[ROUND];
	for (size_t done = 0; done < batch->samples.count; done += ROUND) {
		const struct sample *samples = batch->samples.items + done;
		size_t taken = MIN(batch->samples.count - done, (size_t)ROUND);
		for (size_t i = 0; i < taken; i++) {
			roots[i] = find_root(tally, samples[i].mode == MODE_USER ? samples[i].pid : KERNEL_PID,
					     samples[i].event);
			hashes[i] = hash_node(samples[i].ip, roots[i]);
			__builtin_prefetch(&tally->slots[hashes[i] & tally->slot_mask]);
		}
		for (size_t i = 0; i < taken; i++) {
			const struct tally_node *likely =
				&tally->nodes.items[MAX(tally->slots[hashes[i] & tally->slot_mask], 1) - 1];
			__builtin_prefetch(likely);
			__builtin_prefetch(&likely->last);
		}
		for (size_t i = 0; i < taken; i++) {
			uint32_t node = find_node(tally, roots[i], place_of_sample(&samples[i]));
			count(&tally->nodes.items[node], &samples[i]);
		}
	}
}

void tally_add_stack(struct tally *tally, const struct sample *sample, const struct places *stack)
{
	uint32_t node = find_root(tally, sample->pid, sample->event);
	vector_reserve(&tally->trail, stack->count);
	/* Most of a stack is that of the sample before, which needs no lookups. */
	size_t depth = 0;
	for (; depth < MIN(tally->trail.count, stack->count); depth++) {
		const struct tally_node *known = &tally->nodes.items[tally->trail.items[depth]];
		const struct place *place = &stack->items[stack->count - 1 - depth];
		if (known->address != place->address || known->map != place->map)
			break;
		node = tally->trail.items[depth];
	}
	for (; depth < stack->count; depth++)
		tally->trail.items[depth] = node = find_node(tally, node, stack->items[stack->count - 1 - depth]);
	tally->trail.count = stack->count;
	count(&tally->nodes.items[node], sample);
}

void stack_of_sample(const struct sample *sample, struct words chain, struct places *out)
{
	vector_reserve(out, chain.count + 1);
	struct place *next = out->items, own = *next++ = place_of_sample(sample);
	uint32_t map = own.map;
	bool interrupted = true; /* The first address in each context is where it stopped, and not a return address. */
	vector_for_each(word, &chain) {
		if (*word >= (uint64_t)PERF_CONTEXT_MAX) {
			map = *word == (uint64_t)PERF_CONTEXT_USER     ? IN_PROCESS
			      : *word == (uint64_t)PERF_CONTEXT_KERNEL ? IN_KERNEL
								       : NO_MAP;
			interrupted = true;
			continue;
		}
		/* The chain starts with the sampled place. A caller is looked up inside its call, Thumb bit or not. */
		if (*word && !(interrupted && next == out->items + 1 && map == own.map))
			*next++ = (struct place){ interrupted ? *word : (*word & ~1ULL) - 1, map };
		interrupted = false;
	}
	out->count = (size_t)(next - out->items);
}

static uint32_t find_map(const struct spaces *spaces, struct space space, struct place place)
{
	uint32_t map = spaces_find(spaces, space, place.address);
	return map == NO_MAP && place.map == IN_KERNEL ? WHOLE_KERNEL_MAP : map;
}

uint32_t place_map(const struct spaces *spaces, struct place place, uint32_t pid, uint64_t time)
{
	if (place.map != IN_PROCESS && place.map != IN_KERNEL)
		return place.map;
	return find_map(spaces, process_at(spaces_process(spaces, place.map == IN_KERNEL ? KERNEL_PID : pid), time),
			place);
}

bool tally_place(struct tally *tally, const struct spaces *spaces)
{
	struct tally_node *nodes = tally->nodes.items;
	for (size_t i = tally->nodes.count; i-- > 0;) {
		struct tally_node *parent = &nodes[nodes[i].map == TALLY_ROOT ? i : nodes[i].parent];
		parent->first = MIN(parent->first, nodes[i].first);
		parent->last = MAX(parent->last, nodes[i].last);
	}
	/* Nothing is added from now on, so the slots can hold each node's root. */
	uint32_t *roots = tally->slots, root = UINT32_MAX;
	const struct process *kernel = spaces_process(spaces, KERNEL_PID), *process = NULL;
	vector_for_each(node, &tally->nodes) {
		roots[node - nodes] = node->map == TALLY_ROOT ? (uint32_t)(node - nodes) : roots[node->parent];
		if (node->map != IN_PROCESS && node->map != IN_KERNEL)
			continue;
		if (root != roots[node - nodes]) {
			root = roots[node - nodes];
			process = spaces_process(spaces, (uint32_t)(nodes[root].address >> 32));
		}
		struct place place = { node->address, node->map };
		struct space first = process_at(place.map == IN_KERNEL ? kernel : process, node->first);
		struct space last = node->last == node->first
					    ? first
					    : process_at(place.map == IN_KERNEL ? kernel : process, node->last);
		node->map = find_map(spaces, first, place);
		if (first.life != last.life || (first.tree != last.tree && node->map != find_map(spaces, last, place)))
			return false;
	}
	return true;
}

void tally_clear(struct tally *tally)
{
	vector_clear(&tally->nodes);
	vector_clear(&tally->trail);
	free(tally->slots);
	*tally = (struct tally){ 0 };
}
