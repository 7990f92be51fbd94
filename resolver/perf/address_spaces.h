/*
 * address_spaces.h: which map held an address, in any process at any moment. Read-only once built: threads may share
 * it.
 */
#pragma once

#include "resolver/perf/maps.h"

struct address_spaces;
struct process;

/* Completes the maps with what only their order shows. */
struct address_spaces *address_spaces_new(struct maps *maps);
void address_spaces_free(struct address_spaces *spaces);
DEFINE_DROP(address_spaces, address_spaces_free)

/* One process's maps from one change to the next. */
struct address_space {
	uint64_t since;
	uint32_t tree;
	uint32_t generation; /* Changes at a fork or an exec. Until then, a replaced map never returns. */
};

/* NULL for a process that the recording knows nothing of. KERNEL_PID has the kernel's modules. */
const struct process *address_spaces_process(const struct address_spaces *spaces, uint32_t pid);
/* `process` may be NULL. */
struct address_space process_space_at(const struct process *process, uint64_t time);
/* An index into the maps, or NO_MAP. */
uint32_t address_spaces_find(const struct address_spaces *spaces, struct address_space space,
			     struct runtime_address address);
