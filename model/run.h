/*
 * run.h: one machine's results at one order, in memory. Report readers produce it and the database stores and loads
 * it. It needs no connection. A run owns all that it points to. Profiles are loaded separately, one at a time.
 */
#pragma once

#include "base/json.h"
#include "base/names.h"

#define DEFAULT_SUITE "nts"
#define DEFAULT_ORDER_FIELD "llvm_project_revision"

/* One metric's value in one sample of a test. A metric that a sample lacks has no entry. */
struct measurement {
	uint32_t metric; /* A number in the run's metric_names. */
	uint32_t sample; /* From 0. */
	double number;	 /* May be NaN or infinite. */
	/* Set instead of `number` for a string. Once the run conforms to its suite, only hashes are strings. */
	const char *text;
};

struct test_result {
	const char *name;
	VECTOR(struct measurement) measurements;
	struct bytes lnt_profile; /* A profile that was embedded in the report, decoded from base64. */
};

/* What makes a run a patch run. All but the label may be NULL. */
struct patch {
	const char *label;
	const char *revision; /* What was measured, as the sender gave it for the order. */
	const char *branch;   /* Of its base. NULL for the main line. */
	const char *against;  /* The order that it is to be compared with. */
	const char *fork; /* Its nearest ancestor among the commits that were known, or the order that it patched. */
	/* From the sender's checkout: the commit that `against` names, and its nearest ancestor that was known. Without
	 * `against`, or if that is a patch, the commit is the fork point, where that was not known. */
	const char *against_commit, *against_fork;
};

/* A stored run alone, or pooled with all others that its series has at its order. The id 0 stands for none. */
struct run_ref {
	int64_t id;
	bool pooled;
};

static inline struct run_ref one_run(int64_t id)
{
	return (struct run_ref){ .id = id };
}

static inline struct run_ref pooled_runs(int64_t id)
{
	return (struct run_ref){ .id = id, .pooled = true };
}

struct run {
	struct arena arena;
	int64_t id;			     /* 0 until stored. */
	const char *suite, *machine, *order; /* NULL where the source does not say. */
	int64_t machine_id;		     /* Picks one of the machines of that name. 0 leaves it to their fields. */
	const char *branch;		     /* See model/branch.h. */
	struct patch patch;		     /* Without a label for any other run. */
	double commit_time;		     /* Of its order, or 0. */
	double start_time, end_time;	     /* 0 where the source does not say. */
	json_t *machine_fields, *fields;     /* Objects with the report's other keys. */
	struct names metric_names;
	struct names test_names; /* Numbered like `tests`. */
	VECTOR(struct test_result) tests;
};

struct run *run_new(void);
void run_free(struct run *run);
DEFINE_DROP(run, run_free)

/* The test of that name, which is added if it is new. The pointer holds until the next test is added. */
struct test_result *run_test(struct run *run, const char *name);
/* Orders its measurements by sample, and those of one sample by metric. */
void test_result_sort_by_sample(struct test_result *test);
/* The other way round, as they are stored. */
void test_result_sort_by_metric(struct test_result *test);

/* Whether two runs that conform to one suite have the same numbers, in any order. A zero counts as no number. */
bool run_same_results(const struct run *a, const struct run *b);
