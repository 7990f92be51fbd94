#include "base/process/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MOST_THREADS = 8 };

struct loop {
	void (*step)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next_index, next_thread;
};

static _Thread_local bool inside_loop;
static _Thread_local size_t thread_number;

size_t parallel_width(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)MIN(CPU_COUNT(&cores), MOST_THREADS) : 1;
}

size_t parallel_thread_number(void)
{
	return thread_number;
}

static void *run_steps(void *argument)
{
	struct loop *loop = argument;

	size_t outer_number = thread_number;
	bool was_inside = inside_loop;
	thread_number = loop->next_thread++;
	inside_loop = was_inside || loop->count > 1;
	for (size_t index = loop->next_index++; index < loop->count; index = loop->next_index++)
		loop->step(loop->context, index);
	inside_loop = was_inside;
	thread_number = outer_number;
	return NULL;
}

void parallel_for(size_t count, void (*step)(void *context, size_t index), void *context)
{
	struct loop loop = { .step = step, .context = context, .count = count };
	size_t threads = inside_loop || count < 2 ? 1 : MIN(count, parallel_width());
	pthread_t helpers[MOST_THREADS];
	size_t started = 0;
	/* A thread that cannot start leaves its share to the others. */
	while (started + 1 < threads && pthread_create(&helpers[started], NULL, run_steps, &loop) == 0)
		started++;
	run_steps(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
}

static void *run_side_work(void *argument)
{
	struct side_work *work = argument;
	work->error = work->run(work->context);
	return NULL;
}

void side_work_start(struct side_work *work)
{
	work->is_running = pthread_create(&work->thread, NULL, run_side_work, work) == 0;
	if (!work->is_running)
		run_side_work(work);
}

struct error *side_work_finish(struct side_work *work, struct error *own)
{
	if (work->is_running)
		pthread_join(work->thread, NULL);
	SCOPED(error) err = TAKE(work->error);
	return own ?: TAKE(err);
}

struct checked_loop {
	struct error *(*step)(void *context, size_t index);
	void *context;
	_Atomic(struct error *) error;
};

static void checked_step(void *context, size_t index)
{
	struct checked_loop *loop = context;
	struct error *err = loop->error ? NULL : loop->step(loop->context, index);
	if (err)
		error_free(atomic_exchange(&loop->error, err));
}

struct error *parallel_try(size_t count, struct error *(*step)(void *context, size_t index), void *context)
{
	struct checked_loop loop = { .step = step, .context = context };
	parallel_for(count, checked_step, &loop);
	return loop.error;
}
