/*
 * worktrees.h: commits checked out and built in a bisection's own folder. Each tree is a clone that borrows the
 * repository's objects, so nothing is written to the repository, not even git's list of worktrees.
 */
#pragma once

#include "bot/bisect/notebook.h"
#include "bot/run/runner.h"

/* The two ends, and two commits between them. */
enum { WORKTREES = 4 };

struct worktrees {
	struct runner *runner;
	struct notebook *notebook;
	const char *repository; /* Its .git folder, as an absolute path. */
	const char *checkout;	/* The top of the user's. */
	const char *subfolder;	/* Of a tree, where the build and the program run. */
	const char *build;	/* For the shell. */
	bool is_incremental;	/* What an earlier commit's build has left in the tree stays there. */
};

/* Both are in the arena, and one is NULL. */
struct built_commit {
	const char *folder;
	const char *failure; /* As in struct execution. */
};

/*
 * Builds the commit unless a tree has it. That takes the place of a commit that is not among `wanted`, or else of the
 * last of those.
 */
MUST_USE struct error *worktrees_build(const struct worktrees *trees, const char *commit, struct strings wanted,
				       struct arena *arena, struct built_commit *out);
