/* recording.h: writes a perf.data of one process, as `perf record -e cpu-clock:u -g` does. Failures end the process. */
#pragma once

#include <stdio.h>

#include "costs.h"

enum { SAMPLES_PER_SECOND = 4000 };

struct recording {
	const char *path;
	FILE *file;
	uint64_t time;
};

/* `program` is position-independent, and its code's addresses equal its file offsets. `build_id` has 40 digits. */
struct recording recording_open(const char *path, const char *program, const char *build_id);
void recording_add_sample(struct recording *recording, const struct call_stack *stack, uint64_t address);
void recording_close(struct recording *recording);
