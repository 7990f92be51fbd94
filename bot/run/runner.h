/*
 * runner.h: runs a user's program to its end and measures it. Its input is empty, and its output is kept only for
 * messages. A process has one runner at a time, on its main thread.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/process/scratch.h"
#include "base/vector.h"

struct program {
	const char *name; /* For messages. */
	struct strings words;
	const char *folder; /* Where it runs. An absolute path, or NULL for the current one. */
};

/* Makes $PWD the program's folder, as a shell's cd would. */
void program_set_pwd(const struct program *program);

struct execution {
	/* NULL if it exited with 0. Else such as "exited with 3: no such file", which holds until the next run. */
	const char *failure;
	double wall, user, system; /* Seconds. */
	/* How long it stood ready while other tasks had the processor. NaN unless it was a single thread. */
	double waited;
	double peak_bytes; /* Of the largest of its processes. NaN if that is lost in what it inherited from us. */
	bool timed_out;
};

struct runner {
	struct scratch *scratch;
	char *output_path, *failure;
};

MUST_USE struct error *runner_open(struct runner **out);
void runner_free(struct runner *runner);
DEFINE_DROP(runner, runner_free)

/*
 * After `timeout` seconds, unless that is 0, the program is ended and has failed. One that fails, or cannot be started,
 * is no error. ERR_TRANSIENT if work was interrupted: it is then ended.
 */
MUST_USE struct error *runner_run(struct runner *runner, const struct program *program, double timeout,
				  struct execution *out);
/* The same for a tool, such as a build, which has no timeout and whose standard output is kept too. */
MUST_USE struct error *runner_run_tool(struct runner *runner, const struct program *tool, struct execution *out);
/* Appends the end of what the last run left for messages. */
MUST_USE struct error *runner_output(const struct runner *runner, struct buffer *out);

/* These lists are in the arena, and the words are not copied. */
struct strings words_joined(struct arena *arena, struct strings first, struct strings rest);
struct strings words_for_shell(struct arena *arena, const char *script);
#define WORDS(...)                                                   \
	((struct strings){ .items = (const char *[]){ __VA_ARGS__ }, \
			   .count = COUNT_OF(((const char *[]){ __VA_ARGS__ })) })
