/* builder.h: what the readers of the report formats share: a run under construction, and its limits. */
#pragma once

#include "base/cursor.h"
#include "formats/report/report.h"
#include "formats/report/tree.h"

struct test_progress {
	uint32_t samples;      /* So far. */
	uint32_t first_sample; /* Of the current file. */
	uint32_t file;	       /* The last one that had the test. */
	uint32_t lit_entries;
	bool in_lnt_report;
};

struct builder {
	struct report *report;
	const char *suite;     /* The submitter's, else a report's `schema`, or NULL. */
	uint32_t file;	       /* From 1. */
	const char *file_name; /* NULL for a report in memory. */
	struct names unknown_metrics;
	struct names stray_metrics, meant_metrics; /* Of lines of text. One metric may be in both. */
	size_t values, text_bytes, profile_bytes;
	VECTOR(struct test_progress) progress; /* Numbered like the run's tests. */
	struct names recordings_named;
	struct names described; /* Numbered like the report's described metrics. */
	size_t metrics_before_lit;
};

/* The number of the test, which is added if it is new. */
MUST_USE struct error *builder_test(struct builder *builder, const char *name, size_t *test);
/* The values, one or a list, go to the test's samples from `first` on. Nulls leave a gap. */
MUST_USE struct error *builder_add(struct builder *builder, size_t test, const char *metric, uint32_t first,
				   const struct value *values);
/* The same, after the last value that the metric has from this file. */
MUST_USE struct error *builder_append(struct builder *builder, size_t test, const char *metric,
				      const struct value *values);
/* Decodes a base64 string, or the first one of a list. *out is empty for null. */
MUST_USE struct error *builder_decode_profile(struct builder *builder, const struct value *encoded, struct bytes *out);
/* Does nothing if the test has a profile already. */
MUST_USE struct error *builder_set_profile(struct builder *builder, size_t test, struct bytes profile);

/* What a suite is to know of the metric if it lacks it. The first description stands, but the caller may change it. */
struct suite_metric *builder_describe(struct builder *builder, struct suite_metric metric);
/* A sentence about a file, whose name may be NULL. Past a hundred, they are dropped, as a run shows no more. */
PRINTF_LIKE(3) void builder_warn(struct builder *builder, const char *file, const char *format, ...);

/* Reads up to and past LF, CR or both, and gives what came before. */
struct bytes take_line(struct cursor *in);

/* Splits "NAME.exec" or "NAME.execution_time" into a name, for the caller to free, and a metric. NULL without a dot. */
char *split_metric(const char *suite, const char *name_and_metric, const char **metric);

/* UTF-16 with its byte order mark, as PowerShell's > writes it. */
bool is_utf16(struct bytes content);

MUST_USE struct error *read_lnt_report(struct builder *builder, const struct tree *tree);
bool is_lit_results(const struct tree *tree);
MUST_USE struct error *read_lit_results(struct builder *builder, const struct tree *tree);
/* As harness_forms_in(), but 0 for what is a report in one of the formats above or below. */
unsigned sniff_harness_forms(struct bytes text);
enum report_likeness sniff_metric_text(struct bytes content);
/*
 * A line that cannot be read becomes one of the report's warnings. `may_be_stray` is for a log, and for what may as
 * well be settings, such as `vm.swappiness 60`.
 */
MUST_USE struct error *read_metric_text(struct builder *builder, struct bytes content, bool may_be_stray);
