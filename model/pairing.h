/*
 * pairing.h: which events, binaries and functions of two profiles are the same ones.
 *
 * Two symbols are the same function if their names have the same symbol_identity() and their binaries are in the same
 * group. Binaries with the same binary_identity() form a group if both profiles have that identity. All others form one
 * further group, so that a renamed program, or a profile from LNT, which names no binaries, still pairs by name.
 *
 * So clones and cold parts add up, a build folder or a library's version makes no difference, and namesakes in the
 * program and in a library stay apart. model/function_tracks.h applies this rule to a series of profiles.
 */
#pragma once

#include "base/buffer.h"
#include "base/names.h"
#include "model/profile.h"

enum side { BEFORE, AFTER, SIDES };

static inline const char *side_name(enum side side)
{
	return side == BEFORE ? "earlier" : "later";
}

/* The groups of two profiles' binaries. A zeroed value is empty. */
struct binary_groups {
	struct names identities;
	VECTOR(unsigned) sides; /* For each identity, a bit for each side that has it. */
	struct buffer scratch;
};

enum { UNPAIRED_BINARIES = 0 }; /* The group of those that only one side has. */

void binary_groups_init(struct binary_groups *groups, const struct profile *before, const struct profile *after);
/* Also counts the binaries that are on a side's call stacks without having samples of their own. */
void binary_groups_add_frames(struct binary_groups *groups, enum side side, const struct profile *profile);
size_t binary_group(struct binary_groups *groups, const char *path);
void binary_groups_clear(struct binary_groups *groups);

#define AUTO_BINARY_GROUPS __attribute__((cleanup(binary_groups_clear))) struct binary_groups

/* Appends a string that is equal for two symbols exactly if they are the same function. */
void function_key(size_t group, const char *name, struct buffer *out);

struct paired_event {
	size_t index[SIDES];
};

/* Every `costs` below is indexed by that side's own events, and is NULL where the side has nothing. */

struct paired_binary {
	struct cost *unresolved[SIDES];
	const char *build_id[SIDES];
	bool same_build;
};

struct paired_symbol {
	const char *binary, *name; /* As the later profile has them, if it has. Clones are summed. */
	size_t binary_index;
	struct cost *costs[SIDES];
};

/* Refers to the profiles' strings. A zeroed pairing is empty. */
struct pairing {
	struct arena arena;
	const struct profile *profiles[SIDES];
	VECTOR(struct paired_event) events;
	VECTOR(struct paired_binary) binaries; /* By group. */
	VECTOR(struct paired_symbol) symbols;
	struct cost *unmapped[SIDES]; /* Unresolved, and possibly in any binary. */
};

void pairing_init(struct pairing *pairing, const struct profile *before, const struct profile *after);
void pairing_clear(struct pairing *pairing);
