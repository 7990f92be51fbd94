/* record.h: times and records one test, and adds it to a run's folder. Warnings are logged. */
#pragma once

#include "bot/record/run_folder.h"
#include "bot/run/profiler.h"

struct record_request {
	const char *folder;
	struct run_name run;
	struct program program; /* Named after the test. */
	size_t repeat;
	double timeout; /* For one run. 0 for none. */
	bool stacks;
};

struct record_result {
	bool failed, replaced;
	double best_time, peak_bytes; /* The second is NaN if it is too small to measure. */
	uint64_t samples;	      /* 0 without a recording. */
	char events[200];
	enum stack_method stacks;
};

/* A program that fails, and a perf that does not work, are no errors. */
MUST_USE struct error *record_test(struct runner *runner, const struct record_request *request,
				   struct record_result *out);
