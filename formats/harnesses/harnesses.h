/* harnesses.h: the results of other benchmark harnesses, known by their content. docs/harnesses.md has the rules. */
#pragma once

#include "formats/report/builder.h"

struct harness_file {
	const char *name;     /* In its run's folder. NULL for a report in memory. */
	struct bytes content; /* In UTF-8. */
	bool is_log;
	unsigned forms; /* From harness_forms_in(). */
};

struct harness_files VECTOR_OF(struct harness_file);

/* A bit for each harness's format that the text has, since one log may have several. It builds nothing from them. */
unsigned harness_forms_in(struct bytes text);
/* Whether these are the forms of criterion's benchmark.json or sample.json, which only make sense together. */
bool harness_forms_are_criterion_files(unsigned forms);
/* For a harness's output in a form that is not read, a sentence that says which option to use. Otherwise NULL. */
const char *harness_advice(struct bytes text);

/*
 * Files of the same kind are further samples. But a test's metric is taken from only the most exact kind that has it:
 * an LNT report, a harness's data, its console output, or a log. The others repeat it.
 */
MUST_USE struct error *harnesses_read(struct builder *builder, struct harness_files files);
