/* draft.h: the parts of a message that depend on the run or the revision. Texts that it returns are in its arena. */
#pragma once

#include "db/notices.h"
#include "views/commit_range.h"

struct culprit;

/* One bad revision can slow down thousands of tests. The JSON lists so many. */
enum { MOST_ITEMS = 200 };

struct draft {
	struct arena arena;
	const char *subject;
	struct buffer lines; /* Each starts with a line break. */
	size_t line_count;
	struct buffer members; /* Of the JSON object, without its braces. */
};

void draft_clear(struct draft *draft);

/* Each fills a zeroed draft: of the notice's run, and of its regressions. */
MUST_USE struct error *draft_run(struct db *db, const struct notice *notice, struct draft *draft);
MUST_USE struct error *draft_regressions(struct db *db, const struct notice *notice, struct draft *draft);

/* A user's name on one line, cut after a whole character if it is long. */
const char *draft_name(struct draft *draft, const char *whole);
/* The same, with a hash shortened. */
const char *draft_order(struct draft *draft, const char *order);
const char *draft_revision(struct draft *draft, const struct notice *notice);
const char *draft_run_name(struct draft *draft, const char *machine, const char *branch, const char *order);
/* "execution_time +9.8%" */
const char *draft_change(struct draft *draft, const char *metric, double ratio);

/* Lists a finding, or only counts it once there are many. `culprit` may be NULL, or have no name. */
void draft_add_line(struct draft *draft, const char *where, const char *change, const struct culprit *culprit);
/* Says how many were only counted. */
void draft_end_lines(struct draft *draft);
void draft_add_commits(struct draft *draft, const struct linked_range *range);
