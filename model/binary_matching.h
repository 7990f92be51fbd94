/*
 * binary_matching.h: tells apart binaries that binary_identity() alone cannot pair between two profiles.
 *
 * Those are several paths with one file name, and binaries whose names change from run to run. A series of keys is
 * tried, from the whole path to the build id. Two binaries match if no other unmatched binary has their key.
 */
#pragma once

#include "base/vector.h"

enum side { BEFORE, AFTER, SIDES };

#define NO_MATCH SIZE_MAX

struct binary_candidate {
	enum side side;
	const char *path, *build_id; /* The build id may be NULL. */
	size_t group;		     /* Only candidates of one group can match. */
	size_t match;		     /* The result: the index of one candidate of those that match, or NO_MATCH. */
};

struct binary_candidates VECTOR_OF(struct binary_candidate);

/* One side's copies of a binary, which have one build id, count as one and get the same match. */
void binaries_match(struct binary_candidates *candidates, bool by_build_id_only);
