/*
 * new_commits.h: which of a repository's commits a ledger lacks. Its history is read only as far as that is in doubt.
 */
#pragma once

#include "model/commit.h"

struct commit_asker {
	/* Appends those of at most COMMIT_BATCH hashes that are known, in the order of history, kept in the arena. */
	struct error *(*filter_known)(void *context, struct strings hashes, struct arena *arena, struct strings *out);
	void *context;
};

/* Fills `out` with the unknown commits among the tips and their ancestors, as commits_sort() orders them. */
MUST_USE struct error *new_commits_find(const char *folder, struct strings tips, struct commit_asker asker,
					struct arena *arena, struct commits *out);

/*
 * The latest known commit among the tip and its ancestors, in the arena. NULL if there is none within about
 * COMMIT_BATCH commits.
 */
MUST_USE struct error *new_commits_find_base(const char *folder, const char *tip, struct commit_asker asker,
					     struct arena *arena, const char **out);
