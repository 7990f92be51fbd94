#include "compare/verdict.h"

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_UNCHANGED] = "unchanged",
		[VERDICT_REGRESSED] = "regressed",
		[VERDICT_IMPROVED] = "improved",
	};
	return names[verdict];
}

const char *finding_name(enum finding finding)
{
	static const char *const names[] = {
		[FINDING_WITHIN_NOISE] = "within-noise",
		[FINDING_CHANGED] = "changed",
		[FINDING_TOO_SMALL] = "too-small",
		[FINDING_TOO_FEW_SAMPLES] = "too-few-samples",
		[FINDING_SAME_BINARY] = "same-binary",
		[FINDING_ONE_SIDED] = "one-sided",
		[FINDING_COMMON_SHIFT] = "common-shift",
		[FINDING_MOVED] = "moved",
		[FINDING_FAILED] = "failed",
		[FINDING_UNRESOLVED] = "unresolved",
		[FINDING_INCOMPLETE] = "incomplete",
	};
	return names[finding];
}
