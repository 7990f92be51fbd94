/*
 * comparison_result.h: a comparison as the commands, the API and the alerts show it. It needs no database.
 *
 * The fields are named as the keys of its JSON (views/comparison_json.h). An unknown number is NaN. A ratio is
 * after / before. Ratios and shares are rounded to four decimals, so that a result prints the same whether it was made
 * here or read from a server's reply.
 *
 * A new field is set in comparison_result.c, written in comparison_writer.c and read in comparison_reader.c.
 */
#pragma once

#include "views/event_comparison.h"

/* A stored run, or a recording. Zeroed, it is the missing earlier side of a machine's first run. */
struct comparison_side {
	int64_t id;
	const char *suite, *machine, *order;
	const char *short_order; /* NULL unless the order is a long hash. */
	const char *file;
};

/* One of the machine's fields that the runs give differently. A value is NULL where the run does not set it. */
struct machine_difference {
	const char *field, *before, *after;
};

/* Counts of tests. Each test counts once among the verdicts and once among the statuses. */
struct comparison_summary {
	size_t tests;
	size_t verdicts[VERDICTS], statuses[TEST_STATUSES];
	/* Unchanged tests in which a metric did move, by the first of these reasons for ignoring it that applies. */
	size_t same_binary, too_few_samples, too_small;
};

/* One metric over all tests. */
struct metric_summary {
	const char *name, *unit;
	bool bigger_is_better;
	size_t tests; /* Those whose ratios make the geometric mean. */
	double geomean;
	size_t regressed, improved;
};

/* A function that changed the same way in one test or in many. */
struct function_summary {
	const char *binary, *name, *event;
	enum verdict verdict;
	double ratio;
	double change; /* The cost that it added, as a share of the test's: the mean over `tests`. */
	ARENA_LIST(const char *) tests;
};

struct metric_comparison {
	const char *name;
	double before, after; /* The best samples. */
	enum verdict verdict;
	enum finding finding;
	double ratio;
	double noise; /* The relative change that noise alone may explain. */
	/* The best samples of recent runs up to the later one, in thousandths of the last, with NaN for a gap. */
	ARENA_LIST(double) spark;
};

struct test_comparison {
	const char *name;
	enum test_status status;
	enum verdict verdict;	      /* A new failure is regressed, and a fix improved. */
	bool has_hashes, same_binary; /* In JSON, "same_binary" is null without hashes. */
	bool has_profile;	      /* In the later run. */
	struct culprit culprit;	      /* Its name is NULL if there is none. */
	ARENA_LIST(struct metric_comparison) metrics;
	struct event_comparisons events;
	ARENA_LIST(const char *) notes;
};

/* Owns all that it points to. */
struct comparison {
	struct arena arena;
	struct comparison_side before, after;
	VECTOR(struct machine_difference) machine_differences;
	struct comparison_summary summary;
	ARENA_LIST(struct metric_summary) metrics;     /* The suite's main metric first. */
	ARENA_LIST(struct function_summary) functions; /* Regressions first, then by size. */
	ARENA_LIST(struct test_comparison) tests;      /* Those with a verdict first, worst first; the rest by name. */
	bool with_events;			       /* False if the tests' events were left out. */
};

enum comparison_detail {
	COMPARISON_FULL,
	/*
	 * Only the tests with a verdict, a status other than passed, or notes. Of their symbols, those with a verdict
	 * and the first few. A comparison of a single test is always full.
	 */
	COMPARISON_FINDINGS,
	/* Every test, without events. The spark metric, and any metric with a verdict, has a spark. */
	COMPARISON_LEAN,
};

/* Zero means the default. */
struct comparison_options {
	enum comparison_detail detail;
	const char *spark_metric; /* NULL for the suite's main metric. */
};

/* An empty one. The caller sets its sides and machine differences, with strings from its arena. */
struct comparison *comparison_new(void);
/* Compares the runs, and fills in all the rest. The result does not refer to `runs`. */
void comparison_fill(struct comparison *comparison, const struct compared_runs *runs,
		     struct comparison_options options);
void comparison_free(struct comparison *comparison);
DEFINE_DROP(comparison, comparison_free)

static inline bool comparison_side_exists(const struct comparison_side *side)
{
	return side->id || side->file;
}
