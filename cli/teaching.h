/* teaching.h: tells the database, or a server, of a repository's commits. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* Where the commits go. One of the two is set. */
struct commit_target {
	struct db *db;
	struct remote *remote;
};

struct teaching_summary {
	size_t added;
	bool has_runs; /* Then teaching_place_runs() is due. */
};

/* Sends what is unknown of the whole hashes `tips` and their ancestors, and fills the gaps that shallow clones left. */
MUST_USE struct error *teach_commits(struct commit_target target, const char *folder, struct strings tips,
				     struct teaching_summary *out);
/* Moves the stored runs to their commits' places. *reordered counts the series that changed. */
MUST_USE struct error *teaching_place_runs(struct commit_target target, size_t *reordered);
/* As new_commits_find_base() does. It teaches nothing. */
MUST_USE struct error *teaching_find_fork(struct commit_target target, const char *folder, const char *hash,
					  struct arena *arena, const char **out);
