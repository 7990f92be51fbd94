/* step_search.h: for bisect.c. Builds and measures commits, to find a step in one line of them. */
#pragma once

#include "bot/bisect/bisect.h"
#include "compare/bisection.h"

/* A step that is this share of the change between the ends ends the search. */
#define ENOUGH_OF_CHANGE 0.6

struct search {
	struct bisect_request *request;
	struct bisect_result *result;
	struct arena *arena;
	struct notebook *notebook;
	struct rounds *rounds;
};

/* One line of commits, whose ends are known to differ. */
struct stage {
	struct commits line;
	struct commit_votes *votes;
	struct paired_change ends;
	struct bisection_step step;
	struct paired_change change; /* Across the step. */
};

static inline void stage_clear(struct stage *stage)
{
	vector_clear(&stage->line);
}

#define AUTO_STAGE __attribute__((cleanup(stage_clear))) struct stage

/*
 * The trees of `wanted` are kept if there is room. ERR_INPUT, with the program as the rounds' `failed`, if one does not
 * build.
 */
MUST_USE struct error *search_build_both(struct search *search, const char *before, const char *after,
					 struct strings wanted, struct program programs[SIDES]);
/* Builds both, and runs them in pairs. */
MUST_USE struct error *search_compare(struct search *search, const char *before, const char *after,
				      struct strings wanted, struct paired_change *out);
/* Sets the stage's step by the commits' votes, and its change by comparing the commits on either side of that. */
MUST_USE struct error *search_find_step(struct search *search, struct stage *stage);
