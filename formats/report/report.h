/*
 * report.h: a run's results from whatever a bot writes: LNT's report formats 0, 1 and 2 as JSON or XML plist, lit's
 * results, `name.metric value` text, and the outputs of formats/harnesses/. Needs no database, and opens no path that a
 * report names.
 */
#pragma once

#include "model/suite.h"

/* Past these, reading fails with ERR_LIMIT. */
enum {
	REPORT_MAX_BYTES = 1 << 30,
	REPORT_MAX_DEPTH = 100,
	REPORT_MAX_TESTS = 1000000,
	REPORT_MAX_METRICS = 1000,
	REPORT_MAX_SAMPLES = 100000, /* Of one test. */
	REPORT_MAX_VALUES = 10000000,
	REPORT_MAX_ENTRY_VALUES = 1000000,    /* In one entry of the tests, or in all that is outside them. */
	REPORT_MAX_NAME = 2000,		      /* Bytes, also of an order or a hash. */
	REPORT_MAX_PATH = 4096,		      /* Bytes, of a recording that lit names. */
	REPORT_MAX_TEXT_BYTES = 64 << 20,     /* Of all tests' names and hashes. */
	REPORT_MAX_FIELDS = 2000,	      /* Of the machine, and again of the run. */
	REPORT_MAX_FIELD_BYTES = 256 << 10,   /* One field's value as JSON. */
	REPORT_MAX_ALL_FIELD_BYTES = 1 << 20, /* The machine's fields together, and again the run's. */
};

#define REPORT_FORMATS "an LNT report, lit's results, a known harness's output or lines of NAME.METRIC VALUE"

/* lit's metrics.profile: a path on the bot, and the last one of a test with several commands. Untrusted. */
struct named_recording {
	const char *test, *path;
};

struct report {
	/*
	 * Not yet conformed to its suite (model/suite.h): the order is still among its fields, and numbers may be text.
	 * Its arena holds the strings below.
	 */
	struct run *run;
	VECTOR(struct named_recording) recordings; /* Each pair once. */
	struct strings warnings;		   /* The lines that were not read. Each names its file. */
	struct suite_metrics described_metrics;	   /* What the files say about their metrics' units and directions. */
	struct names stray_metrics;		   /* Only in logs, or in text that may be settings. */
	bool has_metric_text;			   /* A file was lines of NAME.METRIC VALUE. */
};

struct report_file {
	const char *path;
	const char *name; /* What messages call it. NULL means the path. */
	bool is_log;	  /* By its name. It may repeat what the others have. */
	bool is_named_as_results;
};

/*
 * Reads the files, of any kind and in the order given, as further samples of one run. Where an LNT report has a test,
 * lit's results beside it only name its recording. No files give an empty run. `suite`, which may be NULL, is the one
 * that the submitter names. It says which short metric names (.exec) text files may use, and as in LNT, a report whose
 * `schema` is another is refused. A line of text with one of the `unknown_metrics` becomes a warning.
 */
MUST_USE struct error *report_read_files(const struct report_file *files, size_t count, const char *suite,
					 struct strings unknown_metrics, struct report **out);
/* The same for one report in memory. The result does not point into `content`. */
MUST_USE struct error *report_read(struct bytes content, const char *suite, struct report **out);
void report_free(struct report *report);
DEFINE_DROP(report, report_free)

/* What a file's content looks like, from the least to the most like results. */
enum report_likeness {
	LIKE_NO_REPORT,
	LIKE_OTHER_RESULTS,  /* An unknown harness's JSON, or a report amid other text. */
	LIKE_FEW_METRICS,    /* Text that names a usual metric here and there. */
	LIKE_ANY_METRICS,    /* Mostly lines of WORD.WORD NUMBER, but the first is not, and no metric is a usual one. */
	LIKE_TITLED_METRICS, /* Mostly lines of usual metrics, but the first is not one. */
	LIKE_OWN_METRICS,    /* Lines of WORD.WORD NUMBER from the first on, none with a usual metric. */
	LIKE_REPORT,	     /* A report, which may be damaged. */
	LIKE_HARNESS,	     /* It has results of a harness, perhaps amid other lines. */
	LIKE_CRITERION_FILE, /* One of the two files that criterion keeps for a benchmark. */
};

/* Whether a file's first bytes may be those of a report, or it is empty. */
bool is_text(struct bytes head);
/* `content` may be only the start of a file. Nothing is built from it, so this needs no limited child. A harness's
 * lines are looked for in the first `searched_bytes`. */
enum report_likeness report_sniff(struct bytes content, size_t searched_bytes);
/* For a harness's output in a form that is not read, a sentence that says which option to use. Otherwise NULL. */
const char *report_advice(struct bytes content);

/* For the limited child's pipe. Embedded profiles are left out: send each through lnt_profile_read() instead. */
void report_pack(const struct report *report, struct buffer *out);
/* Checks everything. The result does not point into `packed`. */
MUST_USE struct error *report_unpack(struct bytes packed, struct report **out);
