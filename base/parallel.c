#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MOST_LANES = 8 };

struct loop {
	void (*step)(void *context, size_t index, size_t lane);
	void *context;
	size_t count;
	atomic_size_t next_index, next_lane;
};

static _Thread_local bool inside_loop;

size_t parallel_width(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)MIN(CPU_COUNT(&cores), MOST_LANES) : 1;
}

static void *run_lane(void *argument)
{
	struct loop *loop = argument;
	size_t lane = loop->next_lane++;
	bool was_inside = inside_loop;
	inside_loop = was_inside || loop->count > 1;
	for (size_t index = loop->next_index++; index < loop->count; index = loop->next_index++)
		loop->step(loop->context, index, lane);
	inside_loop = was_inside;
	return NULL;
}

void parallel_for(size_t count, void (*step)(void *context, size_t index, size_t lane), void *context)
{
	struct loop loop = { .step = step, .context = context, .count = count };
	size_t lanes = inside_loop || count < 2 ? 1 : MIN(count, parallel_width());
	pthread_t helpers[MOST_LANES];
	size_t started = 0;
	/* A thread that cannot start leaves its share to the others. */
	while (started + 1 < lanes && pthread_create(&helpers[started], NULL, run_lane, &loop) == 0)
		started++;
	run_lane(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
}
