/* verdict.h: what a comparison concludes, and why. */
#pragma once

#include "base/util.h"

enum verdict { VERDICT_UNCHANGED, VERDICT_REGRESSED, VERDICT_IMPROVED };

enum finding {
	FINDING_WITHIN_NOISE,	 /* "within-noise" */
	FINDING_CHANGED,	 /* "changed": beyond noise, so regressed or improved. */
	FINDING_TOO_SMALL,	 /* "too-small": real or not, it does not matter. */
	FINDING_TOO_FEW_SAMPLES, /* "too-few-samples": nothing tells how large the noise is. */
	FINDING_SAME_BINARY,	 /* "same-binary": it would count, had the code changed. */
	FINDING_ONE_SIDED,	 /* "one-sided": only one side has a value. */
	FINDING_FAILED,		 /* "failed": the test failed on one side, or both. */
	FINDING_COMMON_SHIFT,	 /* "common-shift": the test's functions all moved together. */
	FINDING_MOVED,		 /* "moved": the cost went to, or came from, another symbol. */
	FINDING_UNRESOLVED,	 /* "unresolved": samples without a symbol may account for it. */
	FINDING_INCOMPLETE,	 /* "incomplete": a recording ended early. */
};

const char *verdict_name(enum verdict verdict);
const char *finding_name(enum finding finding);

static inline enum verdict verdict_of(double worsening)
{
	return worsening > 0 ? VERDICT_REGRESSED : VERDICT_IMPROVED;
}
