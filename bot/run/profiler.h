/* profiler.h: records a program with the installed perf, with the options that work on this machine. */
#pragma once

#include "bot/run/runner.h"

struct profiler {
	struct runner *runner;
	struct arena arena;
	const char *events;
	struct strings options;
	const char *setup; /* Those two on one line. */
	bool is_tried;	   /* False if the setup was taken on trust. */
	int64_t highest_rate;
};

enum stack_method { STACKS_NONE, STACKS_FRAME_POINTERS, STACKS_DWARF };

/*
 * Finds out what works by trying it, unless `known`, which may be NULL, is an earlier profiler's setup. `timeout` is
 * that of the user's program. ERR_NOT_FOUND if nothing works: its text says why, and how to mend that.
 */
MUST_USE struct error *profiler_open(struct runner *runner, double timeout, const char *known, struct profiler **out);
void profiler_free(struct profiler *profiler);
DEFINE_DROP(profiler, profiler_free)

struct recording_request {
	double seconds; /* The processor time that the program takes, which decides the rate. */
	double timeout; /* What it may take without perf. 0 for no limit. */
	enum stack_method stacks;
};

/* *path is a new file in the runner's scratch folder, and is in the arena. ERR_INPUT if perf or the program fails. */
MUST_USE struct error *profiler_record(struct profiler *profiler, const struct program *program,
				       struct recording_request request, const char **path);
