/* descent.h: follows a commit forwards, to a later one that has it in its history. */
#pragma once

#include "db/commits/commits.h"
#include "model/order.h"

struct descent {
	size_t index; /* Of the earliest candidate that is the commit or descends from it, or SIZE_MAX. */
	/* Where the commit is not among that one's first parents: the one of those that brought it in. Else empty. */
	struct hash_text merge;
};

/* It reads the commits up to the one that it finds, and none if the next candidate is on the commit's own line. */
MUST_USE struct error *commits_find_descendant(struct db *db, const struct commit_place *commit,
					       const struct commit_place *candidates, size_t count,
					       struct descent *out);
