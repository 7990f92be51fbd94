/* refs.h: what the git ref that a build checked out says about its run. */
#pragma once

#include "base/arena.h"

/* The series that holds the runs of all tags, so that releases are compared with each other. */
#define TAGS_BRANCH "tags"

/* Any may be NULL. They point into the ref or the arena. */
struct ref_meaning {
	const char *branch;
	const char *tag;   /* Then the branch is TAGS_BRANCH. */
	const char *patch; /* For a pull request, merge request or Gerrit change: a label that all its pushes share. */
};

/* `ref` may be NULL, or a bare branch. */
struct ref_meaning ref_read(struct arena *arena, const char *ref);
