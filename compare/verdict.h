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
	FINDING_COMMON_SHIFT,	 /* The test's functions all moved together. */
	FINDING_MOVED,		 /* The cost went to, or came from, another symbol. */
	FINDING_UNRESOLVED,	 /* Samples without a symbol may account for it. */
	FINDING_INCOMPLETE,	 /* A recording ended early. */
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

enum test_status { TEST_PASSED, TEST_NEW_FAILURE, TEST_FIXED, TEST_FAILING, TEST_ADDED, TEST_REMOVED, TEST_STATUSES };

/* The words that JSON uses, such as "within-noise". */
const char *verdict_name(enum verdict verdict);
const char *finding_name(enum finding finding);
const char *cause_name(enum cause cause);
const char *test_status_name(enum test_status status);

/* For NULL or any other word, these give VERDICT_UNCHANGED, FINDING_UNKNOWN, CAUSE_UNKNOWN and TEST_PASSED. */
enum verdict verdict_named(const char *name);
enum finding finding_named(const char *name);
enum cause cause_named(const char *name);
enum test_status test_status_named(const char *name);

static inline enum verdict verdict_of(double worsening)
{
	return worsening > 0 ? VERDICT_REGRESSED : VERDICT_IMPROVED;
}
