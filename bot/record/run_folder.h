/*
 * run_folder.h: the folder that `record` fills and `ingest` reads. It has an LNT report, a recording for each test, and
 * copies of the files that give those their symbols. Several processes may add to one at the same time.
 */
#pragma once

#include "base/arena.h"
#include "base/json.h"

struct recorded_test {
	const char *name;
	json_t *metrics;	/* An object, as in LNT's report. */
	const char *recording;	/* The file to copy in, or NULL. */
	const char *perf_setup; /* What recorded it, or NULL. */
	double start_time, end_time;
};

/* Either may be NULL, which leaves it to whoever submits the run. */
struct run_name {
	const char *machine, *order;
};

/*
 * Creates the folder. *perf_setup is what recorded the last test that has a recording, or NULL. ERR_USAGE if the test's
 * name cannot be a file's. ERR_CONFLICT if the folder holds a run of another name.
 */
MUST_USE struct error *run_folder_prepare(const char *folder, struct run_name run, const char *test,
					  struct arena *arena, const char **perf_setup);
/* Replaces an earlier test of that name, and then sets *was_there. */
MUST_USE struct error *run_folder_add(const char *folder, struct run_name run, const struct recorded_test *test,
				      bool *was_there);
/* Whether it has the recording of any other test. */
MUST_USE struct error *run_folder_has_others(const char *folder, const char *test, bool *out);
