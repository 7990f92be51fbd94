/* profiler.h: records a program with the installed perf, with the options that work on this machine. */
#pragma once

#include "bot/run/runner.h"

struct profiler {
	struct runner *runner;
	struct arena arena;
	const char *events;
	struct strings options;
	int64_t highest_rate;
};

enum stack_method { STACKS_NONE, STACKS_FRAME_POINTERS, STACKS_DWARF };

/* Finds out what works by trying it. ERR_NOT_FOUND if nothing does: its text says why, and how to mend that. */
MUST_USE struct error *profiler_open(struct runner *runner, struct profiler **out);
void profiler_free(struct profiler *profiler);
DEFINE_DROP(profiler, profiler_free)

struct recording_request {
	double seconds; /* The processor time that the program takes, which decides the rate. */
	size_t runs;	/* If it is a loop over the real one, how often that runs. */
	enum stack_method stacks;
};

/* *path is a new file in the runner's scratch folder, and is in the arena. ERR_INPUT if perf or the program fails. */
MUST_USE struct error *profiler_record(struct profiler *profiler, const struct program *program,
				       struct recording_request request, const char **path);
