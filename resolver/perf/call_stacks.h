/* call_stacks.h: a sample's stack from its call chain, and how far such stacks can be trusted. */
#pragma once

#include "resolver/perf/address_counts.h"

/*
 * The sampled address and then its callers, without maps. A caller's address lies inside its call instruction.
 * Replaces `out`.
 */
void stack_of_sample(const struct sample *sample, const struct sample_detail *detail, struct call_stack *out);

/*
 * The bits of a return address that AArch64's pointer authentication may have filled with a signature. None on other
 * machines. Call it after the first pass.
 */
uint64_t signature_bits_of(const struct reader *reader);

/* `map` may be NO_MAP. */
bool map_is_in_kernel(const struct maps *maps, uint32_t map);

/* Of the samples that have a frame in a program's code, those in which that frame has no caller in any code. */
struct broken_stacks {
	uint64_t count, of;
};

/* Adds to `sum`. The nodes must have their maps. */
void broken_stacks_add(struct broken_stacks *sum, const struct address_counts *counts, const struct reader *reader);
