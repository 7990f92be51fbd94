/* runs.h: everything that changed between two runs. */
#pragma once

#include "compare/evidence.h"
#include "compare/hotspots.h"

#define NO_COLUMN SIZE_MAX

struct compared_metric {
	const char *name, *unit;
	struct metric_traits traits;
	bool never_gates;
};

struct compared_test {
	const char *name;
	bool present[SIDES], failed[SIDES];
	/* points[row * columns + column]. The rows are the metrics, then the profiles' totals of each timed kind. */
	const struct point *points;
	const struct profile *profiles[SIDES]; /* Or NULL. */
	const char *profile_errors[SIDES];     /* Why a recording gave no profile, or NULL. */
};

/* A column is a run. The first `history` of them are recent runs of the later run's machine, in order. */
struct compared_runs {
	const struct compared_metric *metrics; /* The main one first. */
	size_t metric_count;
	const struct compared_test *tests;
	size_t test_count;
	size_t columns, history, column[SIDES]; /* column[BEFORE] may be NO_COLUMN. */
	struct evidence_source *evidence;	/* Where more can be learnt about the profiles' functions, or NULL. */
};

static inline size_t compared_rows(const struct compared_runs *runs)
{
	return runs->metric_count + TIMED_KINDS;
}

/* A zeroed point for NO_COLUMN, and for a test without points. */
static inline struct point compared_point(const struct compared_runs *runs, const struct compared_test *test,
					  size_t row, size_t column)
{
	return column == NO_COLUMN || !test->points ? (struct point){ 0 } : test->points[row * runs->columns + column];
}

struct test_change {
	const struct compared_test *test;
	enum test_status status;
	enum verdict verdict;
	double severity; /* The largest relative change that has the test's verdict. */
	bool has_hashes, same_binary;
	struct metric_change *metrics; /* For each row of the test's points. */
	struct hotspots *hotspots;     /* NULL unless both runs have a profile. */
};

/* A function that changed the same way in one test or in many. */
struct function_change {
	const struct symbol_change *first; /* In the first of its tests. */
	const char *event;
	double share;	      /* Its excess as a share of each test, summed. */
	double before, after; /* Its cost as a share of each test, summed. */
	struct strings tests;
};

/* Refers to all that `runs` refers to. */
struct run_change {
	struct compared_runs runs;
	struct test_change *tests;		  /* Findings first. */
	VECTOR(struct function_change) functions; /* Regressions first, then by size. */
	struct metric_change *metric_changes;	  /* Holds every test's `metrics`. */
};

struct run_change *runs_compare(const struct compared_runs *runs);
void run_change_free(struct run_change *change);
DEFINE_DROP(run_change, run_change_free)
