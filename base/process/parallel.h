/* parallel.h: one loop spread over the cores. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* How many threads parallel_for() uses at most. */
size_t parallel_width(void);

/*
 * Calls step(context, index) once for each index below `count`, handing indexes out in order, and returns when
 * all are done. A loop started from inside another runs on the calling thread alone.
 */
void parallel_for(size_t count, void (*step)(void *context, size_t index), void *context);

/* In a step: a number below parallel_width() that no other running step of its loop has, to index scratch space. */
size_t parallel_thread_number(void);

/* parallel_for() for steps that can fail. After a failure, no more are begun. */
MUST_USE struct error *parallel_try(size_t count, struct error *(*step)(void *context, size_t index), void *context);

/* One call that runs beside the caller's own work, or at once if no thread can be had. */
struct side_work {
	struct error *(*run)(void *context);
	void *context;
	pthread_t thread;
	bool is_running;
	struct error *error;
};
void side_work_start(struct side_work *work);
/* Waits for it. Returns `own`, the outcome of the caller's work, or if that is NULL the call's. */
MUST_USE struct error *side_work_finish(struct side_work *work, struct error *own);
