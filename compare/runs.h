/* runs.h: everything that changed between two runs. */
#pragma once

#include "compare/confirmed.h"
#include "compare/evidence.h"
#include "compare/hotspots.h"
#include "compare/paired.h"
#include "compare/two_samples.h"
#include "model/aspect.h"

#define NO_COLUMN SIZE_MAX
#define CONCLUSIVE_NOISE 0.05

struct compared_metric {
	const char *name, *unit;
	struct metric_traits traits;
	bool never_gates;
	enum aspect aspect;
	bool left_out; /* Other metrics were chosen, so it gives no verdict and is not shown. */
};

/* Noise up to this hides nothing that would make a result inconclusive. */
static inline double conclusive_noise(const struct compared_metric *metric)
{
	return MAX(CONCLUSIVE_NOISE, metric->traits.threshold);
}

struct compared_test {
	const char *name;
	bool present[SIDES], failed[SIDES]; /* If the earlier run lacks it, those of the last before it that has it. */
	size_t status_lag;		    /* That is so many columns before the earlier run's. */
	/* points[row * columns + column]. The rows are the metrics, then the profiles' totals of each timed kind. */
	const struct point *points;
	const struct profile *profiles[SIDES]; /* Or NULL. */
	size_t profile_lag;		   /* The earlier profile is from so many columns before the earlier run's. */
	const char *profile_errors[SIDES]; /* Why a recording gave no profile, or NULL. */
	bool not_finite[SIDES];		   /* It reported NaN or an infinity for a metric that is judged. */
	bool lost_measure; /* It passes now, but without the measure, or the finite main one, that it last had. */
	bool muted;
	struct confirmed_entries entries;
	/* If it was measured in pairs: the change of the first metric, and the recordings that its profiles sum. */
	const struct paired_change *paired;
	struct profile_list rounds[SIDES];
};

/* An order, and the id of one of its runs. */
struct order_name {
	int64_t id;
	const char *order;
};

/* A column is an order's runs. The first `history` of them are recent ones of the later run's machine, in sequence. */
struct compared_runs {
	/*
	 * The main one first. If there are confirmed entries, the profiles' totals follow the `metric_count` metrics.
	 */
	const struct compared_metric *metrics;
	size_t metric_count;
	const struct compared_test *tests;
	size_t test_count;
	size_t columns, history, column[SIDES]; /* column[BEFORE] may be NO_COLUMN. */
	const struct order_name *orders;	/* For each column. May be NULL if no test has points. */
	size_t own_from; /* The columns before this show the noise, but are of another branch than the earlier run. */
	bool is_patch;	 /* The later run is one, so no further run will confirm what it shows. */
	bool has_other_differences; /* The patch is known not to be all that differs. */
	enum sitting sitting;
	const uint32_t *machine_fields;	  /* For each column, a fingerprint of them. May be NULL. */
	struct evidence_source *evidence; /* Where more can be learnt about the profiles' functions, or NULL. */
	bool profiles_left_out;		  /* They give no verdict, and only name culprits. */
	/* Or NULL for all. The other tests then only show what the machine did, and need no names or profiles. */
	const struct compared_test *only_test;
	struct confirmed_entries suite_entries;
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

/* Whether a test that has no usable value in the earlier run is compared with its last before that. */
static inline bool compared_looks_back(const struct compared_runs *runs)
{
	return runs->column[BEFORE] < runs->column[AFTER];
}

/* The column with which the later run's value in this row is compared. */
size_t compared_earlier_column(const struct compared_runs *runs, const struct compared_test *test, size_t row);
/* The same for the first of the test's rows that is compared, or else for its profile. For a test that fails, the one
 * that gave its earlier status. */
size_t compared_test_column(const struct compared_runs *runs, const struct compared_test *test);

/* Whether the metric measures what the profiles do. */
bool compared_row_is_time(const struct compared_runs *runs, size_t row);
/* Whether a regression in the row fails a gate. The profiles stand for the main metric, and follow its settings. */
bool compared_row_gates(const struct compared_runs *runs, size_t row);

/* A test's speed or its size, over the metrics that are judged. */
struct aspect_change {
	bool compared; /* Both runs have a measure of it. */
	enum verdict verdict;
	bool unconfirmed;  /* One of the metrics is. */
	bool inconclusive; /* Nothing was found, and one of the metrics is, or the only measure is a profile that is. */
};

struct test_change {
	const struct compared_test *test;
	enum test_status status;
	enum verdict verdict;
	double severity; /* The largest relative change that has the test's verdict. */
	struct aspect_change aspects[ASPECTS];
	bool fails_gate;
	bool unreadable[SIDES]; /* That run's only measure of the test is unreadable, cut short, not finite or lost. */
	bool has_hashes, same_binary;
	struct metric_change *metrics; /* For each row of the test's points. */
	struct hotspots *hotspots;     /* NULL unless both runs have a profile. */
};

static inline bool test_is_unconfirmed(const struct test_change *change)
{
	return change->aspects[ASPECT_SPEED].unconfirmed || change->aspects[ASPECT_SIZE].unconfirmed;
}

static inline bool test_is_inconclusive(const struct test_change *change)
{
	return change->aspects[ASPECT_SPEED].inconclusive || change->aspects[ASPECT_SIZE].inconclusive;
}

/* Its speed is inconclusive, and samples without a symbol may hide why its profile's total moved. */
static inline bool test_is_unresolved(const struct test_change *change)
{
	return change->aspects[ASPECT_SPEED].inconclusive && change->hotspots && change->hotspots->main_event &&
	       change->hotspots->main_event->finding == FINDING_UNRESOLVED;
}

/* What has both a regression and an improvement is regressed. */
static inline enum verdict worse_verdict(enum verdict a, enum verdict b)
{
	return a == VERDICT_UNCHANGED || b == VERDICT_REGRESSED ? b : a;
}

/* Whether the row counts for the test. One of the profiles' totals does only where confirmed entries decide it. */
bool test_row_is_judged(const struct compared_runs *runs, const struct test_change *change, size_t row);
/* What the confirmed entries say of the row. The row's verdict already follows it. */
struct confirmation test_row_confirmation(const struct compared_runs *runs, const struct test_change *change,
					  size_t row);
/* Whether the metric has no verdict, and so much noise, or unknown noise, that a change that matters could hide. */
bool metric_is_inconclusive(const struct compared_metric *metric, const struct metric_change *change);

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
	struct compared_runs runs;		  /* With `only_test`, it lists just that. */
	struct test_change *tests;		  /* Findings first. */
	VECTOR(struct function_change) functions; /* Regressions first, then by size. */
	struct geomean *geomeans;		  /* For each row. */
	bool *moved_together;			  /* For each row, as in compare/run_metrics.h. */
	struct metric_change *metric_changes;	  /* Holds every test's `metrics`. */
};

struct run_change *runs_compare(const struct compared_runs *all);
/* No later run will confirm that a patch has moved all tests, so this is judged at once. Unchanged for other runs. */
enum verdict patch_suite_verdict(const struct run_change *run, size_t row);
void run_change_free(struct run_change *change);
DEFINE_DROP(run_change, run_change_free)
