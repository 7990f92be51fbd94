/* spaces.h: which map held an address, in any process at any moment. Read-only once built: threads may share it. */
#pragma once

#include "resolver/perf/maps.h"

struct spaces;
struct process;

struct spaces *spaces_new(const struct maps *maps);
void spaces_free(struct spaces *spaces);
DEFINE_DROP(spaces, spaces_free)

/* One process's maps from one change to the next. */
struct space {
	uint64_t since;
	uint32_t tree;
	uint32_t life; /* Differs after a fork or an exec. Within one life, a map that was displaced never returns. */
};

/* NULL for a process that the recording knows nothing of. KERNEL_PID has the kernel's modules. */
const struct process *spaces_process(const struct spaces *spaces, uint32_t pid);
/* `process` may be NULL. */
struct space process_at(const struct process *process, uint64_t time);
/* An index into the maps, or NO_MAP. */
uint32_t spaces_find(const struct spaces *spaces, struct space space, uint64_t address);
