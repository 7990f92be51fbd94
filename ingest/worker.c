#include "ingest/worker.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "db/queue.h"
#include "ingest/late_symbols.h"

enum { GRACE_SECONDS = 5 };
/* Notifications shorten the wait. This finds retries that have come due, and the jobs of dead workers. */
#define POLL_SECONDS 0.5

struct workers {
	struct workers_opts opts;
	VECTOR(pthread_t) threads;
	atomic_size_t running;
	int stop_fd, ended_fd;
};

static bool is_readable(int fd, double seconds)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, (int)(seconds * 1000)) > 0;
}

/* The job's own failure is recorded and logged. What is returned is a failure to record it. */
static struct error *run_job(const struct ingester *ingester, struct db *db, const struct job_handler *handler,
			     struct job *job)
{
	double start = clock_steady();
	SCOPED(error)
	err = handler->run ? handler->run(ingester, db, job)
			   : error_new(ERR_SYSTEM, "this worker does not know jobs of the kind %s", job->kind);
	if (!err && !handler->finishes)
		err = job_finish(db, job, 0, NULL);
	AUTO_JSON fields = json_pack("{sI ss sI sI}", "job", (json_int_t)job->id, "kind", job->kind, "attempt",
				     (json_int_t)job->attempt, "ms", (json_int_t)((clock_steady() - start) * 1000));
	if (!err) {
		if (job->label)
			log_fields(LOG_LEVEL_INFO, TAKE(fields), "done: %s", job->label);
		return NULL;
	}
	SCOPED(error) interrupted = interrupt_check();
	if (interrupted)
		return job_release(db, job);
	bool will_retry = true;
	struct error *unrecorded = job_fail(db, job, err, &will_retry);
	log_fields(will_retry ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR, TAKE(fields), "%s%s", error_text(err),
		   will_retry ? "; it will be tried again" : "");
	return unrecorded;
}

struct error *jobs_run_now(const struct ingester *ingester, struct db *db, const struct job_handler *handler)
{
	for (;;) {
		SCOPED(job) job = NULL;
		TRY(job_claim(db, handler->kind, &job));
		if (!job)
			return NULL;
		TRY(run_job(ingester, db, handler, job));
	}
}

static struct error *take_turn(const struct workers *workers, struct db **db, bool *drained)
{
	const struct workers_opts *opts = &workers->opts;
	if (!*db) {
		SCOPED(db) fresh = NULL;
		TRY(db_connect(opts->settings, &fresh));
		TRY(queue_listen(fresh));
		*db = TAKE(fresh);
	}
	SCOPED(job) job = NULL;
	TRY(job_claim(*db, NULL, &job));
	if (job) {
		const struct job_handler *handler = opts->handlers;
		while (handler->kind && !text_equal(handler->kind, job->kind))
			handler++;
		return run_job(opts->ingester, *db, handler, job);
	}
	bool asked;
	int64_t unfinished = 1;
	TRY(debuginfod_ask(opts->ingester, *db, &asked));
	if (opts->drain && !asked)
		TRY(queue_unfinished(*db, &unfinished));
	*drained = !unfinished;
	return asked || *drained ? NULL : db_wait(*db, POLL_SECONDS, workers->stop_fd);
}

static void *work(void *argument)
{
	struct workers *workers = argument;
	SCOPED(db) db = NULL;
	bool drained = false;
	for (unsigned faults = 0;
	     !drained && !is_readable(workers->stop_fd, faults ? clock_backoff(faults, 0.1, 5) : 0);) {
		SCOPED(error) err = take_turn(workers, &db, &drained);
		faults = err ? faults + 1 : 0;
		if (err)
			log_warning("%s", error_text(err));
	}
	if (--workers->running == 0)
		eventfd_write(workers->ended_fd, 1);
	return NULL;
}

struct error *workers_start(const struct workers_opts *opts, struct workers **out)
{
	SCOPED(workers) workers = NEW(struct workers);
	*workers = (struct workers){ *opts, .running = opts->count, .stop_fd = eventfd(0, EFD_CLOEXEC),
				     .ended_fd = eventfd(0, EFD_CLOEXEC) };
	if (workers->stop_fd < 0 || workers->ended_fd < 0)
		return error_errno("starting the workers");
	while (workers->threads.count < opts->count) {
		pthread_t thread;
		errno = pthread_create(&thread, NULL, work, workers);
		if (errno)
			return error_errno("starting a worker");
		vector_push(&workers->threads, thread);
	}
	*out = TAKE(workers);
	return NULL;
}

int workers_ended_fd(const struct workers *workers)
{
	return workers->ended_fd;
}

void workers_stop(struct workers *workers)
{
	if (!workers)
		return;
	eventfd_write(workers->stop_fd, 1);
	if (workers->threads.count && !is_readable(workers->ended_fd, GRACE_SECONDS))
		interrupt_work();
	vector_for_each(thread, &workers->threads)
		pthread_join(*thread, NULL);
	vector_clear(&workers->threads);
	auto_close(&workers->stop_fd);
	auto_close(&workers->ended_fd);
	free(workers);
}
