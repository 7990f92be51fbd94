/*
 * address_counts.h: samples summed by address, as a tree of call chains. Without chains, every address is a child of
 * its root, which stands for a process and an event.
 *
 * A sample may come before its map in the file. So the first pass sums by process and notes when each address was
 * first and last seen; address_counts_find_maps() then finds its map. Only if an address had more than one map in that
 * time is the file read a second time, with all maps known.
 */
#pragma once

#include "model/profile.h"
#include "resolver/perf/address_spaces.h"
#include "resolver/perf/reader.h"

/* Until its map is found, a node's `map` says only where to look. */
enum { IN_PROCESS = NO_MAP - 1, IN_KERNEL = NO_MAP - 2, ROOT_NODE = NO_MAP - 3 };

struct address_node {
	struct runtime_address address; /* A root has none, and holds its process and event here. */
	uint32_t parent;		/* An earlier node. */
	uint32_t map;
	struct cost cost;
	union {
		/* When it was sampled. Needed only until its map is found. */
		struct {
			uint64_t first, last;
		};
		/* Set by symbol_costs_of(). */
		struct {
			struct elf_address elf_address;
			uint32_t symbol_cost;
		};
	};
};

struct mapped_address {
	struct runtime_address address;
	uint32_t map;
};

struct call_stack VECTOR_OF(struct mapped_address);

/* Zeroed, it is empty. For one thread at a time. */
struct address_counts {
	VECTOR(struct address_node) nodes;
	/* By hash. The bits of the mask hold a node's number from 1, and the others those bits of its hash. */
	uint32_t *slots;
	uint32_t slot_mask;
	uint32_t root; /* The last sample's. */
	VECTOR(uint32_t) last_stack;
};

static inline uint16_t root_event(const struct address_node *root)
{
	return (uint16_t)root->address.value;
}

static inline uint32_t root_pid(const struct address_node *root)
{
	return (uint32_t)(root->address.value >> 32);
}

static inline struct mapped_address sampled_address(const struct sample *sample)
{
	static const uint32_t maps[] = {
		[MODE_USER] = IN_PROCESS,	    [MODE_KERNEL] = IN_KERNEL, [MODE_GUEST] = GUEST_MAP,
		[MODE_HYPERVISOR] = HYPERVISOR_MAP, [MODE_ELSEWHERE] = NO_MAP,
	};
	return (struct mapped_address){ .address = sample->ip, .map = maps[sample->mode] };
}

/* Moves a return address back into its call instruction, after clearing the Thumb bit. */
static inline uint64_t inside_call(uint64_t return_address)
{
	return (return_address & ~1ULL) - 1;
}

/* Self cost only, without maps: the fast path for most recordings. */
void address_counts_add_samples(struct address_counts *counts, const struct batch *batch);
/* One sample with its stack, the innermost frame first. */
void address_counts_add_stack(struct address_counts *counts, const struct sample *sample,
			      const struct call_stack *stack);

/* `pid`'s map at that time, for an address that is IN_PROCESS or IN_KERNEL. */
uint32_t map_holding(const struct address_spaces *spaces, struct mapped_address at, uint32_t pid, uint64_t time);
/* The same for one of a sample's callers, whose address also loses its signature: see signature_bits_of(). */
struct mapped_address caller_with_map(const struct address_spaces *spaces, struct mapped_address at,
				      const struct sample *sample, uint64_t signature_bits);
/* Nothing may be added afterwards. False if some address had more than one map. */
bool address_counts_find_maps(struct address_counts *counts, const struct address_spaces *spaces,
			      uint64_t signature_bits);
/* Each node's process. The caller frees it. */
uint32_t *address_counts_pids(const struct address_counts *counts);
void address_counts_clear(struct address_counts *counts);
