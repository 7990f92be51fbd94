/* commit.h: git's commits on their way from a checkout to the database. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

enum {
	LONGEST_SUBJECT = 500, /* Bytes. The rest is cut off. */
	MOST_PARENTS = 200,
	COMMIT_BATCH = 20000, /* The most that one call or request takes. */
};

struct commit {
	const char *hash; /* Whole, and in lower case, as are its parents. */
	const char *subject;
	double time; /* The committer's, or 0. */
	const char *const *parents;
	size_t parent_count;
};

struct commits VECTOR_OF(struct commit);

/* Whether it has the 40 or 64 lower-case digits of a whole hash. */
bool commit_hash_is_whole(const char *hash);
/* A copy in the arena, cut to LONGEST_SUBJECT between two characters. */
const char *commit_cut_subject(struct arena *arena, const char *subject);
/* 0 for a time before 1970 or after 9999, both of which git allows. */
double commit_time_or_none(double time);

/*
 * Puts them into the order of history: each commit comes just after those of its ancestors that have not come yet, and
 * these come by its first parent first. So a merged side line stands just before its merge. It begins with `tips`, and
 * goes on with the rest as they are listed. Drops repeats. ERR_INPUT if a commit is its own ancestor.
 */
MUST_USE struct error *commits_sort(struct commits *commits, struct strings tips);

/* An array of {hash, parents, time, subject}. */
json_t *commits_json(const struct commit *commits, size_t count);
/* Appends. They point into the array and the arena. ERR_INPUT or ERR_LIMIT names the item. */
MUST_USE struct error *commits_from_json(const json_t *array, struct arena *arena, struct commits *out);
/* The same for an array of at most `most` whole hashes. */
MUST_USE struct error *commit_hashes_from_json(const json_t *array, size_t most, struct strings *out);
