/* stacks.h: inclusive cost, callers and callees, from a profile's call tree. Recursion counts once. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct frame_cost {
	uint32_t frame; /* An index into the profile's frames. */
	struct cost cost;
};

/* Most expensive first, and without frames that cost nothing. The caller clears it. */
struct frame_costs VECTOR_OF(struct frame_cost);

/* For each function, the samples of one event that have it anywhere on their stack. */
struct frame_costs stacks_inclusive(const struct profile *profile, size_t event);
/* For each function, the samples in which it directly calls `frame`. */
struct frame_costs stacks_callers(const struct profile *profile, size_t event, uint32_t frame);
/* For each function, the samples in which `frame` directly calls it. */
struct frame_costs stacks_callees(const struct profile *profile, size_t event, uint32_t frame);
/* The samples whose stack ends in `frame`. */
struct cost stacks_self(const struct profile *profile, size_t event, uint32_t frame);

/* Whether any sample, of any event, has exactly this node's stack. */
bool stacks_is_sampled(const struct profile *profile, const struct profile_call *call);
/*
 * ERR_LIMIT if the sampled stacks, each written out from its root, would take over 2 GiB, where frame i takes
 * frame_sizes[i] bytes. With deep recursion, that is the square of the tree's own size.
 */
MUST_USE struct error *stacks_check_written_size(const struct profile *profile, const size_t *frame_sizes);

/* By name or raw name. `binary` may be NULL. Of several, the first. */
bool stacks_find_frame(const struct profile *profile, const char *binary, const char *name, uint32_t *frame);
