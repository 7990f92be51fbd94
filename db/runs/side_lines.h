/*
 * side_lines.h: keeps the commits that a series has only merged out of its history.
 *
 * Such a commit lacks what the series did since the two forked, so among its runs it would look like a revert. A run
 * there goes to the branch that merged_branch() names, if the series had a run at the merge or later before it. One
 * that came earlier was the series' tip then, and stays. Call both functions with the machine locked for an answer
 * that lasts.
 */
#pragma once

#include "model/run.h"

struct db;

/* The branch, in the run's arena, for a run that was sent to that series. NULL if it belongs there. */
MUST_USE struct error *side_lines_choose_branch(struct db *db, int64_t machine_id, struct run *run,
						const char **branch);
/* Moves the stored runs that would have gone there had their commits been known. The series keeps its entries. */
MUST_USE struct error *side_lines_move_runs(struct db *db, int64_t machine_id, bool *has_moved);
