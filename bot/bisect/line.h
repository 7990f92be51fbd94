/* line.h: the line of commits that is bisected. */
#pragma once

#include "model/commit.h"

/*
 * Appends the commits from `good` to `bad`, both whole hashes, each a parent of the next. At a merge it keeps to the
 * first parent where it can. `good` must be an ancestor of `bad`. They point into the arena.
 */
MUST_USE struct error *commit_line_read(const char *repository, const char *good, const char *bad, struct arena *arena,
					struct commits *out);
