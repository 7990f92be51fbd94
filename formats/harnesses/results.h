/* results.h: what the harnesses' readers have found, before it joins the run. A zeroed list needs only its builder. */
#pragma once

#include "formats/harnesses/harnesses.h"
#include "model/status.h"

#define EXECUTION_TIME "execution_time"
/* LNT's codes have none for a test that was skipped. An expected failure is listed too, and fails no gate. */
#define STATUS_SKIPPED STATUS_EXPECTED_FAILURE

enum { MOST_REPETITIONS = 1001 };

/* One or more repetitions of a benchmark. */
struct result {
	const char *name;
	const char *scope; /* Such as its program, or NULL. It joins the name only where namesakes have another. */
	const char *file;
	size_t first_value; /* Its values end where those of the next result begin. */
};

struct result_value {
	uint32_t metric, sample; /* The metric is a number in `metrics`. */
	double number;
};

struct results {
	struct builder *builder;
	struct arena arena;
	VECTOR(struct result) list;
	VECTOR(struct result_value) values;
	struct names metrics;
	const char *file;
	size_t file_warnings, thinned_lists; /* Of that file. */
};

void results_clear(struct results *results);
#define AUTO_RESULTS __attribute__((cleanup(results_clear))) struct results

void results_begin_file(struct results *results, const char *name);
void results_end_file(struct results *results);
/* False once the current file has had a few warnings. The others are only counted. */
bool results_count_warning(struct results *results);
/* A sentence about the current file, as for printf. */
#define results_warn(results, ...) \
	(results_count_warning(results) ? builder_warn((results)->builder, (results)->file, __VA_ARGS__) : (void)0)
/* For a line that looks like a result and cannot be read. */
void results_warn_of_line(struct results *results, size_t number, const char *line);

/* Begins a result, and copies the texts. The calls below add to the latest. */
void results_add(struct results *results, const char *name, const char *scope);
void results_set_sample(struct results *results, const char *metric, uint32_t sample, double number);
void results_set(struct results *results, const char *metric, double number);
void results_set_status(struct results *results, enum status_code status);
/* For a number that the benchmark's author has named. */
void results_set_counter(struct results *results, const char *name, double number);

/*
 * Moves the results into the run. A test's metric that the run already has is left out if it is from an LNT report, or
 * if these results are less exact than all before them.
 */
MUST_USE struct error *results_join_run(struct results *results, bool are_less_exact);
