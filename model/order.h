/* order.h: what an order's name says: whether it is a commit hash, and else where it belongs in a history. */
#pragma once

#include "base/util.h"

/*
 * As LNT does: by their runs of digits, a prefix first, and those without digits last. But a pre-release, such as
 * 18.1.0-rc1, comes before its release, and what `git describe` calls TAG-COUNT-gHASH comes just after TAG.
 */
int order_compare(const char *a, const char *b);

/*
 * An order is a commit hash if it is 7 to 64 hexadecimal digits, in either case, with or without DIRTY_SUFFIX. One
 * without any letter could also be a build number or a date. It is a hash only if it has git's full 40 digits, or as
 * many as another hash of its machine.
 *
 * A hash is placed in the history by model/order_sort.h, can be found by its first digits, and is shown shortened.
 */

#define DIRTY_SUFFIX "-dirty"

enum {
	SHORTEST_HASH_PREFIX = 4, /* The fewest digits by which a hash can be found. */
	SHORT_HASH_LENGTH = 10,	  /* How many digits of a hash the pages show. */
	SHA1_LENGTH = 40,
	LONGEST_HASH = 64,
};

/* The lengths of one machine's hashes. Zero it, and add each of the machine's orders. */
struct hash_lengths {
	uint64_t bits; /* Bit N - 1 stands for the length N. */
};

void hash_lengths_add(struct hash_lengths *lengths, const char *order);
bool order_is_hash(const char *order, struct hash_lengths lengths);
/* Whether the answer of order_is_hash() depends on the machine's other orders. */
bool order_is_ambiguous(const char *order);
/* Whether it was built with changes that were not committed. */
bool order_is_dirty(const char *order);

/* Whether two hashes are one but for their length and letter case. A dirty one is never the same as a clean one. */
bool order_is_same_hash(const char *a, const char *b, struct hash_lengths lengths);
/* The same outside any series, or whether they are equal. Either may be NULL. */
bool order_is_same_revision(const char *a, const char *b);

struct hash_text {
	char text[LONGEST_HASH + 1];
};

/*
 * The digits, in lower case, of the commit that the order may stand for: it is a hash, even an ambiguous one, or comes
 * from `git describe`. Empty for any other order, and for NULL.
 */
struct hash_text order_commit(const char *order);
