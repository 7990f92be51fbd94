/*
 * pairing.h: the events and functions of two profiles, side by side.
 * model/binary_groups.h and model/functions/namesakes.h say which are the same.
 */
#pragma once

#include "model/binary_groups.h"
#include "model/event_sum.h"

static inline const char *side_name(enum side side)
{
	return side == BEFORE ? "earlier" : "later";
}

struct paired_event {
	struct event_sum sums[SIDES];
	enum coverage compared; /* COVERS_ALL, unless one side covers less than the other: then what both cover. */
};

enum code_match {
	CODE_UNKNOWN,
	CODE_CHANGED,
	CODE_ALIKE, /* The same but for some bits that may be addresses. */
	CODE_SAME,
};

static inline bool code_is_known(enum code_match match)
{
	return match == CODE_SAME || match == CODE_CHANGED;
}

/* Every `costs` below is indexed by that side's own events, and is NULL where the side has nothing. */

struct paired_binary {
	struct cost *unresolved[SIDES];
	enum code_match code; /* Of the whole binary, with its data. Never CODE_ALIKE. */
};

struct paired_symbol {
	/* As the later profile has them, if it has. Where clones add up, the name has none of their suffixes. */
	const char *binary, *name;
	const struct profile_symbol *original; /* The latest symbol that is no clone, or else the latest. */
	struct aliases aliases;		       /* Of either side. */
	const char *source_file;	       /* Set only if another function of the binary has the same name. */
	ARENA_LIST(const struct profile_symbol *) pieces[SIDES]; /* Hottest first. */
	size_t binary_index;
	bool needs_path; /* Only the path tells its binary from another of the profile. */
	bool in_kernel;
	bool is_partly_folded; /* It is several functions that only one side folds. That side has only one's lines. */
	/*
	 * Only a comparison sets these: its inlined calls were read, and its costs include those where it was
	 * inlined.
	 */
	bool knows_inlining[SIDES], is_followed;
	/* Of one that only one side lists: those of the other side in which debug information may show its code. */
	ARENA_LIST(const struct paired_symbol *) hosts;
	enum code_match code;
	struct cost *costs[SIDES];
};

/* Refers to the profiles' strings. A zeroed pairing is empty. */
struct pairing {
	struct arena arena;
	const struct profile *profiles[SIDES];
	VECTOR(struct paired_event) events;
	VECTOR(struct paired_binary) binaries; /* By group. */
	VECTOR(struct paired_symbol) symbols;
	size_t *symbol_pairs[SIDES];  /* For each of a profile's symbols, an index into `symbols`. */
	struct cost *unmapped[SIDES]; /* Unresolved, and possibly in any binary. */
	bool same_program;	      /* The test ran the same binaries, and the kernel is not known to differ. */
};

void pairing_init(struct pairing *pairing, const struct profile *before, const struct profile *after);
void pairing_clear(struct pairing *pairing);

/* Adds one of that side's arrays of costs to *sums, which it makes if that is NULL. */
void pairing_add_costs(struct pairing *pairing, enum side side, struct cost **sums, const struct cost *more);

static inline const struct paired_symbol *pairing_function_of(const struct pairing *pairing, enum side side,
							      const struct profile_symbol *symbol)
{
	return &pairing->symbols.items[pairing->symbol_pairs[side][symbol - pairing->profiles[side]->symbols.items]];
}

#define AUTO_PAIRING __attribute__((cleanup(pairing_clear))) struct pairing
