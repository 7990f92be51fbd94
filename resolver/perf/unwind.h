/* unwind.h: call stacks from the registers and the copy of the stack that a sample holds. For one thread. */
#pragma once

#include "resolver/perf/symbol_sources.h"

struct unwinder;

struct unwinder *unwinder_new(struct symbol_sources *sources, const struct address_spaces *spaces,
			      uint64_t signature_bits);
void unwinder_free(struct unwinder *unwinder);
DEFINE_DROP(unwinder, unwinder_free)

/*
 * Completes a stack whose maps are known: with the user's frames if the sample has a copy of the stack, or else with
 * the caller that an AArch64 leaf keeps in its link register. False if a copy gave no caller.
 */
bool unwind_sample(struct unwinder *unwinder, const struct sample *sample, const struct sample_detail *detail,
		   struct call_stack *stack);
