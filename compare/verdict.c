#include "compare/verdict.h"

#include "base/text.h"

static const char *const verdicts[] = {
	[VERDICT_UNCHANGED] = "unchanged",
	[VERDICT_REGRESSED] = "regressed",
	[VERDICT_IMPROVED] = "improved",
};

static const char *const findings[] = {
	[FINDING_WITHIN_NOISE] = "within-noise",
	[FINDING_CHANGED] = "changed",
	[FINDING_TOO_SMALL] = "too-small",
	[FINDING_TOO_FEW_SAMPLES] = "too-few-samples",
	[FINDING_SAME_BINARY] = "same-binary",
	[FINDING_ONE_SIDED] = "one-sided",
	[FINDING_FAILED] = "failed",
	[FINDING_COMMON_SHIFT] = "common-shift",
	[FINDING_MOVED] = "moved",
	[FINDING_UNRESOLVED] = "unresolved",
	[FINDING_INCOMPLETE] = "incomplete",
	[FINDING_UNCONFIRMED] = "unconfirmed",
	[FINDING_UNKNOWN] = "unknown",
};

static const char *const step_kinds[] = {
	[KIND_STEP] = "step",
	[KIND_DRIFT] = "drift",
	[KIND_FAILURE] = "failure",
	[KIND_SUITE] = "suite",
};

static const char *const causes[] = {
	[CAUSE_UNKNOWN] = "unknown", [CAUSE_MORE_WORK] = "more-work", [CAUSE_LESS_WORK] = "less-work",
	[CAUSE_SLOWER] = "slower",   [CAUSE_FASTER] = "faster",
};

static const char *const test_statuses[] = {
	[TEST_PASSED] = "passed", [TEST_NEW_FAILURE] = "new-failure",
	[TEST_FIXED] = "fixed",	  [TEST_FAILING] = "failing",
	[TEST_ADDED] = "added",	  [TEST_REMOVED] = "removed",
};

const char *verdict_name(enum verdict verdict)
{
	return verdicts[verdict];
}

const char *finding_name(enum finding finding)
{
	return findings[finding];
}

const char *step_kind_name(enum step_kind kind)
{
	return step_kinds[kind];
}

const char *cause_name(enum cause cause)
{
	return causes[cause];
}

const char *test_status_name(enum test_status status)
{
	return test_statuses[status];
}

static size_t index_of(const char *name, const char *const *names, size_t count, size_t otherwise)
{
	size_t index;
	return name && text_find(name, names, count, &index) ? index : otherwise;
}

enum verdict verdict_named(const char *name)
{
	return index_of(name, verdicts, COUNT_OF(verdicts), VERDICT_UNCHANGED);
}

enum finding finding_named(const char *name)
{
	return index_of(name, findings, COUNT_OF(findings), FINDING_UNKNOWN);
}

enum step_kind step_kind_named(const char *name)
{
	return index_of(name, step_kinds, COUNT_OF(step_kinds), KIND_STEP);
}

enum cause cause_named(const char *name)
{
	return index_of(name, causes, COUNT_OF(causes), CAUSE_UNKNOWN);
}

enum test_status test_status_named(const char *name)
{
	return index_of(name, test_statuses, COUNT_OF(test_statuses), TEST_PASSED);
}
