/*
 * teaching.h: adds commits to those that are known.
 *
 * Commits are numbered as they are learned, each batch in the order of commits_sort(). So a commit comes after its
 * ancestors, a side line just before its merge, and the tip that was force-pushed after the one that it replaced. Only
 * a commit that fills a gap, as below a shallow clone, comes after its children. Those, and what was learned since, are
 * then numbered again. What a commit says of itself never changes.
 */
#pragma once

#include "model/commit.h"

struct db;

enum { MOST_GAPS = 50000 };

/* Appends those of the whole hashes that are known, in the order of history. They are kept in the arena. */
MUST_USE struct error *commits_filter_known(struct db *db, struct strings hashes, struct arena *arena,
					    struct strings *out);
/* Likewise the parents that known commits name and that are not known themselves: the latest MOST_GAPS. */
MUST_USE struct error *commits_list_gaps(struct db *db, struct arena *arena, struct strings *out);

struct teaching_result {
	size_t added;
	bool has_runs; /* Stored runs may be at these commits: orders_sort_all() is due after the last batch. */
};

/*
 * One batch, in any order, in a transaction of its own. Known commits are skipped. ERR_CONFLICT, and nothing is added,
 * if one of them is said to have other parents.
 */
MUST_USE struct error *commits_teach(struct db *db, const struct commit *commits, size_t count,
				     struct teaching_result *out);
