/*
 * git.h: reads a repository through the installed git, without a shell. It never writes to it and never fetches. Grafts
 * and replaced commits are ignored, so that all clones tell the same history. A failure quotes what git said.
 */
#pragma once

#include "model/commit.h"

/* ERR_NOT_FOUND without git. ERR_INPUT unless the folder is in a repository that git will read. */
MUST_USE struct error *git_check(const char *folder);

/*
 * For each revision, in any of git's spellings, the whole hash of its commit, in the arena. NULL where the repository
 * has none, or several.
 */
MUST_USE struct error *git_resolve(const char *folder, struct strings revisions, struct arena *arena, const char **out);

/* The latest common ancestor of two whole hashes, in the arena. It fails if the repository has none. */
MUST_USE struct error *git_merge_base(const char *folder, const char *a, const char *b, struct arena *arena,
				      const char **out);

/* Whether tracked files differ from HEAD, in the index or the work tree. A bare repository has none. */
MUST_USE struct error *git_has_changes(const char *folder, bool *out);

/*
 * In the arena: the absolute path of the .git folder that holds the objects, and the way from the top of the checkout
 * to `folder`, which is empty or ends with a slash.
 */
MUST_USE struct error *git_locate(const char *folder, struct arena *arena, const char **repository,
				  const char **subfolder);

/* Appends the name and then the value of each setting whose name matches the regular expression. */
MUST_USE struct error *git_settings(const char *folder, const char *pattern, struct arena *arena, struct strings *out);
/* Appends the name and then the path of each submodule in the .gitmodules of `folder`. */
MUST_USE struct error *git_submodule_paths(const char *folder, struct arena *arena, struct strings *out);

/* Commits and their ancestors, roughly newest first, for as long as one cares to read. */
struct git_log;

/* `folder` must outlive the log. */
MUST_USE struct error *git_log_open(const char *folder, struct strings hashes, struct git_log **out);
/* The same for the commits that descend from one whole hash and lead to the other, with that. */
MUST_USE struct error *git_log_open_between(const char *folder, const char *from, const char *to, struct git_log **out);
/*
 * The next commit, in the arena. At the end, its hash is NULL. At the edge of a shallow clone it has its true parents,
 * which do not follow.
 */
MUST_USE struct error *git_log_next(struct git_log *log, struct arena *arena, struct commit *out);
void git_log_close(struct git_log *log);
DEFINE_DROP(git_log, git_log_close)
