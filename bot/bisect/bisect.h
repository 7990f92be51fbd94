/* bisect.h: finds the commit at which a program changed. It logs each step. docs/bisect.md has the rules. */
#pragma once

#include "bot/bisect/worktrees.h"
#include "bot/paired/rounds.h"
#include "model/commit.h"
#include "views/comparison/result.h"

struct bisect_request {
	struct worktrees trees;
	struct rounds rounds;
	const char *good, *bad; /* Whole hashes. The first is an ancestor of the second. */
	struct strings command;
	bool may_bisect_failure; /* In place of the measure, if the command fails at the bad end alone. */
};

enum bisect_outcome {
	BISECT_FOUND,
	BISECT_RANGE,	  /* The commits between could not be built or run. */
	BISECT_SPREAD,	  /* The ends differ, but no commit differs from its parent. */
	BISECT_UNCHANGED, /* The ends are not known to differ. */
};

/* Zeroed, it is empty. */
struct bisect_result {
	struct arena arena;
	enum bisect_outcome outcome;
	enum measure measure;
	const char *before;	     /* The commit that the suspects follow. */
	struct commits suspects;     /* Oldest first. With BISECT_FOUND there is one. */
	const char *merge;	     /* The merge that brought them in, if the search went on into its branch. */
	struct paired_change change; /* From `before` to the last suspect. */
	struct paired_change ends;
	struct comparison *comparison; /* Of that change. */
	bool ends_are_same_program;
	VECTOR(struct skipped_commit { const char *hash, *reason; }) skipped;
};

static inline const char *last_suspect(const struct bisect_result *result)
{
	return result->suspects.items[result->suspects.count - 1].hash;
}

/* How much of the ends' change the result's makes up. 1 unless their intervals show that they differ. */
double sure_share_of_ends(const struct bisect_result *result);

MUST_USE struct error *bisect(struct bisect_request *request, struct bisect_result *result);
void bisect_result_clear(struct bisect_result *result);
#define AUTO_BISECT_RESULT __attribute__((cleanup(bisect_result_clear))) struct bisect_result
