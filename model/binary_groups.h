/*
 * binary_groups.h: which binaries of two profiles may hold the same function.
 *
 * Two symbols are of one family if their names have the same symbol_family() and function_group() gives both the same
 * group. model/functions/namesakes.h pairs the members of a family.
 *
 * - Binaries with one binary_identity() form a group if both profiles have that identity. Where a profile has it under
 *   several paths, each pair that model/binary_matching.h finds is a group, and the remaining paths are one.
 * - All other binaries form the group UNPAIRED_BINARIES, so that a renamed program, or a profile from LNT, which names
 *   no binaries, still pairs by name. But if two of these binaries in one profile have a function of one name, then for
 *   that name each pair that model/binary_matching.h finds is a group.
 *
 * So a build folder or a library's version makes no difference, and namesakes stay apart wherever
 * their binaries can be paired. Where they cannot, they add up.
 */
#pragma once

#include "base/buffer.h"
#include "base/names.h"
#include "model/binary_matching.h"
#include "model/profile.h"

enum { UNPAIRED_BINARIES = 0 };

struct grouped_binary {
	const char *path, *build_id;
	size_t identity; /* A number that is equal for equal identities. */
	size_t group;
	size_t namesake_group; /* The same as `group`, unless the binary was renamed and has a match. */
	bool shares_identity;  /* With another path of its profile. */
	bool is_matched;       /* By model/binary_matching.h. */
};

/* Refers to the profiles. A zeroed value is empty. */
struct binary_groups {
	struct grouped_side {
		const struct profile *profile;
		VECTOR(struct grouped_binary) binaries; /* One for each path. */
		struct names paths;			/* Numbered as `binaries`. Empty while those are few. */
	} sides[SIDES];
	size_t count; /* Above every group's number. */
	bool with_frames;
	/* The identities of names that several of one side's UNPAIRED_BINARIES have. Found when first needed. */
	struct names namesakes;
	bool knows_namesakes;
	struct buffer scratch;
};

/* Given one profile twice, its paths with one identity stay apart only if they have different build ids. */
void binary_groups_init(struct binary_groups *groups, const struct profile *before, const struct profile *after);
/* Also counts the binaries and functions that are on call stacks without having samples of their own. */
void binary_groups_init_with_frames(struct binary_groups *groups, const struct profile *before,
				    const struct profile *after);
void binary_groups_clear(struct binary_groups *groups);

#define AUTO_BINARY_GROUPS __attribute__((cleanup(binary_groups_clear))) struct binary_groups

/* NULL if that side has no such path. */
const struct grouped_binary *binary_groups_find(const struct binary_groups *groups, enum side side, const char *path);
/* `binary` may be NULL, for a function in no known binary. */
size_t function_group(struct binary_groups *groups, const struct grouped_binary *binary, const char *name);
/* Whether function_group() is the same for a function of this name in each of the two. */
bool function_groups_are_same(struct binary_groups *groups, const struct grouped_binary *a,
			      const struct grouped_binary *b, const char *name);
/* Appends a string that is equal for two symbols exactly if they are of one family. */
void family_key(size_t group, const char *name, struct buffer *out);
