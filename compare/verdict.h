/* verdict.h: what a comparison concludes, and why. */
#pragma once

#include "base/util.h"

enum verdict { VERDICT_UNCHANGED, VERDICT_REGRESSED, VERDICT_IMPROVED, VERDICTS };

/* The reason for a verdict. */
enum finding {
	FINDING_WITHIN_NOISE,
	FINDING_CHANGED,	 /* Beyond noise, and large enough to matter. */
	FINDING_TOO_SMALL,	 /* Real or not, it does not matter. */
	FINDING_TOO_FEW_SAMPLES, /* The noise cannot be estimated. */
	FINDING_SAME_BINARY,	 /* It would count if the binary had changed. */
	FINDING_ONE_SIDED,	 /* Only one side has a value. */
	FINDING_FAILED,		 /* The test failed on one side, or both. */
	FINDING_COMMON_SHIFT,	 /* The test's functions, or the run's tests, all moved together. */
	FINDING_MOVED,		 /* The cost went to, or came from, another symbol. */
	FINDING_UNRESOLVED,	 /* Samples without a symbol may account for it. */
	FINDING_INCOMPLETE,	 /* A recording ended early. */
	FINDING_UNCONFIRMED,	 /* A jump that the machine's spikes could explain. */
	FINDING_UNKNOWN,	 /* A newer server's reply named one that is not listed here. */
};

/* Why a function's time changed. It is known only where instructions were recorded too. */
enum cause {
	CAUSE_UNKNOWN,
	CAUSE_MORE_WORK, /* It ran more instructions. */
	CAUSE_LESS_WORK,
	CAUSE_SLOWER, /* It ran about as many, but each took longer. */
	CAUSE_FASTER,
};

/* What an entry in the list of regressions is. */
enum step_kind {
	KIND_STEP,
	KIND_DRIFT,   /* A slow slope. */
	KIND_FAILURE, /* A test that keeps failing. */
	KIND_SUITE,   /* Most tests moved together. */
};

enum test_status { TEST_PASSED, TEST_NEW_FAILURE, TEST_FIXED, TEST_FAILING, TEST_ADDED, TEST_REMOVED, TEST_STATUSES };

/* The words that JSON uses, such as "within-noise". */
const char *verdict_name(enum verdict verdict);
const char *finding_name(enum finding finding);
const char *step_kind_name(enum step_kind kind);
const char *cause_name(enum cause cause);
const char *test_status_name(enum test_status status);

/* For NULL or any other word, these give FINDING_UNKNOWN, and otherwise the enumeration's first value. */
enum verdict verdict_named(const char *name);
enum finding finding_named(const char *name);
enum step_kind step_kind_named(const char *name);
enum cause cause_named(const char *name);
enum test_status test_status_named(const char *name);

static inline enum verdict verdict_of(double worsening)
{
	return worsening > 0 ? VERDICT_REGRESSED : VERDICT_IMPROVED;
}
