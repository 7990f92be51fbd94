/*
 * result.h: a comparison as the commands, the API and the alerts show it. It needs no database.
 *
 * The fields are named as the keys of its JSON (views/comparison/json.h). An unknown number is NaN. A ratio is
 * after / before. Ratios and shares are rounded to four decimals, so that a result prints the same whether it was made
 * here or read from a server's reply.
 *
 * A new field is set in result.c or summary.c, written in writer.c and read in reader.c.
 */
#pragma once

#include "views/commit_range.h"
#include "views/comparison/events.h"

/* A stored run, or a recording. Zeroed, it is the missing earlier side of a machine's first run. */
struct comparison_side {
	int64_t id;
	ARENA_LIST(int64_t) runs; /* All that were pooled. `id` is among them. */
	const char *suite, *machine, *order;
	const char *branch;	 /* As in model/branch.h. */
	const char *revision;	 /* Of a patch run, if it gave one. */
	const char *short_order; /* NULL unless the order is a long hash. */
	const char *file;
};

/* One of the machine's fields that the runs give differently. A value is NULL where the run does not set it. */
struct machine_difference {
	const char *field, *before, *after;
};

/* Counts of the tests whose speed, or size, was compared. */
struct aspect_summary {
	size_t tests, regressed, improved, unconfirmed, inconclusive;
	enum verdict verdict; /* Regressed if a test or the whole suite is, and otherwise likewise improved. */
};

/* Counts of tests. Each test counts once among the verdicts and once among the statuses. */
struct comparison_summary {
	size_t tests;
	size_t verdicts[VERDICTS], statuses[TEST_STATUSES];
	/* Unchanged tests in which a metric did move, by the first of these reasons for ignoring it that applies. */
	size_t same_binary, common_shift, too_few_samples, too_small;
	size_t unconfirmed, inconclusive; /* Tests whose speed or size is. */
	size_t unresolved; /* Of the inconclusive, those whose change may lie in samples without a symbol. */
	size_t unreadable; /* Tests whose only measure is unreadable or not finite. */
	size_t not_gating; /* Regressed tests that fail no gate. */
	struct aspect_summary aspects[ASPECTS];
};

/* What --fail-on-regression makes of the comparison. */
struct gate {
	enum gate_result { GATE_PASSED, GATE_FAILED, GATE_NOT_JUDGED, GATE_RESULTS } result;
	const char *reason;	/* NULL if it passed. */
	bool other_differences; /* A patch is known not to be all that differs from its base. */
};

/* The confirmed entries of `regressions` that lie between the runs, if they gave the verdict. */
struct confirmed_summary {
	double ratio; /* Their net effect. */
	ARENA_LIST(struct listed_entry {
		int64_t id;
		enum step_kind kind;
		double ratio;
	})
	entries;
};

/* One metric over all tests. */
struct metric_summary {
	const char *name, *unit;
	enum aspect aspect;
	bool bigger_is_better, gates;
	bool profiled;		   /* It measures what the profiles do, so a function can explain it. */
	size_t tests;		   /* Those whose ratios make the geometric mean. */
	double geomean, low, high; /* With its 95% interval. */
	/* Otherwise it is from the tests' spread, and leaves out the machine's own noise. */
	bool interval_from_history;
	enum verdict verdict; /* Of the suite as a whole. Only confirmed entries, or a patch run, give one. */
	struct confirmed_summary confirmed;
	size_t regressed, improved, inconclusive;
	double inconclusive_noise; /* The median noise of the inconclusive tests whose noise is known. */
};

/* A function that changed the same way in one test or in many. */
struct function_summary {
	const char *binary, *name, *event;
	const char *source_file; /* Only if that tells it from a namesake. */
	struct aliases aliases;
	enum verdict verdict;
	double ratio;
	double change; /* The cost that it added, as a share of the test's: the mean over `tests`. */
	ARENA_LIST(const char *) tests;
};

struct metric_comparison {
	const char *name;
	double before, after; /* The runs' values, by model/value.h. */
	enum verdict verdict;
	enum finding finding;
	double ratio;
	double low, high; /* Its 95% interval, if it was measured in pairs. Otherwise they have no keys. */
	double adjusted;  /* The ratio to the test's recent level, less what the machine did to all tests. */
	double noise; /* The relative change that noise alone may explain, which is the smallest that could be seen. */
	bool inconclusive;
	bool gates; /* False if the metric does not, or the test is muted. */
	struct confirmed_summary confirmed;
	/* The values of recent runs up to the later one, in thousandths of the last, with NaN for a gap. */
	ARENA_LIST(double) spark;
};

struct test_comparison {
	const char *name;
	enum test_status status;
	enum verdict verdict; /* A new failure is regressed, and a fix improved. */
	/* In JSON, "speed" and "size": the verdict, or null unless it was compared. */
	struct test_aspect {
		bool compared;
		enum verdict verdict;
	} aspects[ASPECTS];
	bool inconclusive; /* Its speed or its size is. */
	bool muted, fails_gate;
	bool has_hashes, same_binary; /* In JSON, "same_binary" is null without hashes. */
	bool has_profile;	      /* In the later run. */
	/* Where the earlier run has no usable value of the test: the order that had its last. Otherwise its id is 0. */
	struct order_name earlier;
	struct culprit culprit; /* Its name is NULL if there is none. */
	ARENA_LIST(struct metric_comparison) metrics;
	struct event_comparisons events;
	ARENA_LIST(const char *) notes;
};

/* Owns all that it points to. */
struct comparison {
	struct arena arena;
	struct comparison_side before, after;
	VECTOR(struct machine_difference) machine_differences;
	struct linked_range commits;
	ARENA_LIST(const char *) notes; /* Sentences on what was compared with what. */
	struct comparison_summary summary;
	struct gate gate;
	ARENA_LIST(struct metric_summary) metrics;     /* The suite's main metric first. */
	ARENA_LIST(struct function_summary) functions; /* Regressions first, then by size. */
	ARENA_LIST(struct test_comparison) tests;      /* Those with a verdict first, worst first; the rest by name. */
	bool with_events;			       /* False if the tests' events were left out. */
};

/* So many of the inconclusive tests count as findings. */
enum { LISTED_INCONCLUSIVE = 10 };

enum comparison_detail {
	COMPARISON_FULL,
	/*
	 * Only the tests with a verdict, an unconfirmed jump, a status other than passed, or notes, and the
	 * inconclusive ones that moved most. Of their symbols, those with a verdict and the first few. A comparison of
	 * a single test is always full.
	 */
	COMPARISON_FINDINGS,
	/* Every test, without events. The spark metric, and any metric with a verdict, has a spark. */
	COMPARISON_LEAN,
};

/* Zero means the default. */
struct comparison_options {
	enum comparison_detail detail;
	const char *spark_metric; /* NULL for the first that is judged. */
};

/* An empty one. The caller sets its sides and machine differences, with strings from its arena. */
struct comparison *comparison_new(void);
/* Compares the runs, and fills in all the rest. The result does not refer to `runs`. */
void comparison_fill(struct comparison *comparison, const struct compared_runs *runs,
		     struct comparison_options options);
void comparison_free(struct comparison *comparison);
DEFINE_DROP(comparison, comparison_free)

/* NULL if the comparison has no metric of that name. */
const struct metric_summary *comparison_find_metric(const struct comparison *comparison, const char *name);
/*
 * How far the metric moved, as the size of a logarithm, by the ratio on which its verdict rests.
 * Infinite without one.
 */
double metric_comparison_size(const struct metric_comparison *metric);
/* Whether it is inconclusive, and moved by enough to be listed for that. */
bool metric_comparison_may_have_moved(const struct metric_comparison *metric);

static inline bool comparison_side_exists(const struct comparison_side *side)
{
	return side->id || side->file;
}
