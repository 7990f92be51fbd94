/*
 * commits.h: what is known of git's commits. They are found by an order's name, as order_commit() reads it. An
 * abbreviation that fits several commits is unknown. No call slows with the number of commits.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct db;

/* A commit's place among the others. It holds only until commits are next taught. All zero if the commit is unknown. */
struct commit_place {
	int64_t id;	     /* Within one graph, the order of history: larger than that of every ancestor. */
	int64_t graph;	     /* Commits of different graphs are not known to be related. */
	int64_t line, depth; /* See the table commit_line. */
	double time;	     /* Or 0. */
};

/* Fills one place for each order, in one query. An order may be NULL. */
MUST_USE struct error *commits_find(struct db *db, const char *const *orders, size_t count, struct commit_place *out);

/* The subject of the order's commit, in the arena, or NULL. */
MUST_USE struct error *commit_subject(struct db *db, const char *order, struct arena *arena, const char **out);

struct listed_commit {
	const char *hash, *subject;
	double time; /* Or 0. */
};

struct commit_range {
	bool is_known;			   /* Whether both ends are known, and their first parents meet. */
	bool knows_to;			   /* Whether the later end is known. */
	size_t total;			   /* Also those past the limit. */
	const struct listed_commit *items; /* Newest first. */
	size_t count;
};

/*
 * The first-parent history of `to` down to where it meets that of `from`: so with `to`, and without `from`. At most
 * `limit` commits are listed, in the arena. Either order may be NULL. It takes at most two small queries.
 */
MUST_USE struct error *commits_between(struct db *db, const char *from, const char *to, size_t limit,
				       struct arena *arena, struct commit_range *out);

struct range_ends {
	const char *from, *to;
};

/* Fills one range for each pair of ends, in the same two queries. */
MUST_USE struct error *commits_between_each(struct db *db, const struct range_ends *ends, size_t count, size_t limit,
					    struct arena *arena, struct commit_range *out);

/*
 * The index of the latest of the candidates that is the commit itself or its ancestor, or SIZE_MAX. Of several at one
 * commit it is the first. First parents are followed to any distance, and others through 20,000 commits.
 */
MUST_USE struct error *commits_find_ancestor(struct db *db, const struct commit_place *commit,
					     const struct commit_place *candidates, size_t count, size_t *index);
