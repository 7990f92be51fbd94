/*
 * report.h: a run's results from whatever a bot writes: LNT's report formats 0, 1 and 2 as JSON or XML plist, lit's
 * results, and `name.metric value` text. Needs no database, and opens no path that a report names.
 */
#pragma once

#include "db/run.h"

/* Past these, reading fails with ERR_LIMIT. */
enum {
	REPORT_MAX_BYTES = 1 << 30,
	REPORT_MAX_DEPTH = 100,
	REPORT_MAX_TESTS = 1000000,
	REPORT_MAX_METRICS = 1000,
	REPORT_MAX_SAMPLES = 100000, /* Of one test. */
	REPORT_MAX_VALUES = 10000000,
	REPORT_MAX_ENTRY_VALUES = 1000000, /* In one entry of the tests, or in all that is outside them. */
	REPORT_MAX_NAME = 2000,		   /* Bytes. */
};

/* lit's metrics.profile: a path on the bot, and the last one of a test with several commands. Untrusted. */
struct named_recording {
	const char *test, *path;
};

struct report {
	/*
	 * Not yet conformed to its suite (db/suite.h): the order is still among its fields, and numbers may be text.
	 * Its arena holds the strings below.
	 */
	struct run *run;
	VECTOR(struct named_recording) recordings; /* Each pair once. */
};

struct report_file {
	const char *path;
	const char *name; /* What messages call it. NULL means the path. */
};

/*
 * Reads the files, of any kind and in the order given, as further samples of one run. Where an LNT report has a test,
 * lit's results beside it only name its recording. No files give an empty run. `suite`, which may be NULL, is the one
 * that the submitter names: it only says which short metric names (.exec) text files may use.
 */
MUST_USE struct error *report_read_files(const struct report_file *files, size_t count, const char *suite,
					 struct report **out);
/* The same for one report in memory. The result does not point into `content`. */
MUST_USE struct error *report_read(struct bytes content, const char *suite, struct report **out);
void report_free(struct report *report);
DEFINE_DROP(report, report_free)

/*
 * Whether a file at the top of a run folder is meant as a report. A damaged report is; other JSON, XML and text is
 * not. It builds nothing from the content, so it needs no limited child.
 */
bool report_sniff(const struct report_file *file);

/* For the limited child's pipe. Embedded profiles are left out: send each through lnt_profile_read() instead. */
void report_pack(const struct report *report, struct buffer *out);
/* Checks everything. The result does not point into `packed`. */
MUST_USE struct error *report_unpack(struct bytes packed, struct report **out);
