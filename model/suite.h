/* suite.h: a suite says which metrics its runs may have. `nts` is built in. A suite owns all that it points to. */
#pragma once

#include "model/run.h"

/* Between the values of several order fields, in an order's name. */
#define ORDER_SEPARATOR ", "

enum metric_type { METRIC_REAL, METRIC_STATUS, METRIC_HASH };

/* Whether a metric gets verdicts, steps and alerts. One that does not is stored, and judged where it is asked for. */
enum metric_watch {
	WATCH_YES,
	WATCH_NO,
	WATCH_FALLBACK,	 /* Only in a test that lacks the main metric, and any fallback that the suite lists earlier. */
	WATCH_UNDECIDED, /* No, since a run added it and nobody has said which way is better. */
};

struct suite_metric {
	const char *name;
	enum metric_type type;
	const char *display_name, *unit, *unit_abbrev; /* May be NULL. */
	bool bigger_is_better, ignore_same_hash;
	/* What `suite set` chooses. Zero is the default. */
	double threshold; /* The least relative change that matters. */
	bool use_median;  /* In place of the best sample. */
	bool never_gates; /* Its regressions fail no gate. */
	enum metric_watch watch;
};

struct suite_metrics VECTOR_OF(struct suite_metric);

struct suite {
	struct arena arena;
	int64_t id; /* 0 until stored. */
	const char *name;
	/* The index is the database's metric.position. It never changes. */
	struct suite_metrics metrics;
	struct strings order_fields; /* The run fields that make up the order: llvm_project_revision for nts. */
	struct strings run_fields;   /* The others that the schema declares. */
	struct strings machine_fields;
	/* What `suite set` chooses, or NULL. */
	const char *main_branch, *commit_url, *range_url;
};

struct suite *suite_new(const char *name);
void suite_free(struct suite *suite);
DEFINE_DROP(suite, suite_free)

/* NULL if it has none of that name. */
const struct suite_metric *suite_find_metric(const struct suite *suite, const char *name);
/* "Real", "Status" or "Hash", as LNT spells them. */
const char *metric_type_name(enum metric_type type);
bool metric_type_parse(const char *name, enum metric_type *out);
/* "yes", "no", "fallback" or "undecided". */
const char *metric_watch_name(enum metric_watch watch);
bool metric_watch_parse(const char *name, enum metric_watch *out);
/* Whether the name means something else among a test's keys in an LNT report. */
bool metric_name_is_reserved(const char *name);

static inline bool metric_is_watched(const struct suite_metric *metric)
{
	return metric->watch == WATCH_YES || metric->watch == WATCH_FALLBACK;
}

/* Whether the value's text is a number, which *number then gets. */
bool measurement_spells_number(const struct measurement *value, double *number);

/*
 * Checks a run against its suite. Numeric strings become numbers and hashes strings. A run without an order takes it
 * from its order fields (several are joined by ", "), and a single order field is removed from `fields`. ERR_INPUT
 * names the test and the field. Storing a run does this by itself, and doing it twice is harmless.
 */
MUST_USE struct error *suite_conform(const struct suite *suite, struct run *run);
