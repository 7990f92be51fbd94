#include "ingest/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/process/interrupt.h"
#include "db/queue.h"
#include "ingest/late_symbols.h"

enum { GRACE_SECONDS = 5 };
/* Notifications end the wait early. Polling finds retries that have come due, and the jobs of dead workers. */
#define POLL_SECONDS 0.5
/*
 * After starting a task, a worker waits up to this long for it, so that quick ones are spread evenly among processes.
 */
#define TASK_WAIT_SECONDS 0.25

struct workers {
	struct workers_opts opts;
	struct ingest_config config;
	pthread_mutex_t claiming;
	atomic_size_t *waiting; /* For each handler, how many of its jobs run as tasks. */
	atomic_bool asks_debuginfod;
	int stop_fd, ended_fd;

	pthread_mutex_t lock;
	size_t threads;
	bool any_ended;
	pthread_t last_ended; /* The only one that no other thread joins. */
};

/*
 * Work that waits for another host, on its own thread: a job or a debuginfod request, with the connection that claimed
 * it.
 */
struct task {
	struct workers *workers;
	struct db *db;
	struct job *job;
	struct symbol_wants wants;
	int done_fd; /* The write end of a pipe, which is closed when the task is done. */
};

static bool is_readable(int fd, double seconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)(seconds * 1000)) > 0;
}

/* For an unknown kind, this gives the list's final entry, whose `run` is NULL. */
static const struct job_handler *handler_of(const struct job_handler *handlers, const char *kind)
{
	while (handlers->kind && !text_equal(handlers->kind, kind))
		handlers++;
	return handlers;
}

/* The job's own failure is recorded and logged. An error is returned only if recording fails. */
static struct error *run_job(const struct ingest_config *config, struct db *db, const struct job_handler *handler,
			     struct job *job)
{
	double start = clock_steady();
	SCOPED(error) err = NULL;
	if (handler->run)
		err = handler->run(config, db, job);
	else
		err = error_new(ERR_SYSTEM, "this worker does not know jobs of the kind %s", job->kind);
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
	struct error *record_error = job_fail(db, job, err, &will_retry);
	log_fields(will_retry ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR, TAKE(fields), "%s%s", error_text(err),
		   will_retry ? "; it will be tried again" : "");
	return record_error;
}

struct error *jobs_run_now(const struct ingest_config *config, struct db *db, const struct job_handler *handlers,
			   const char *kind)
{
	for (;;) {
		SCOPED(job) job = NULL;
		TRY(interrupt_check());
		TRY(job_claim(db, kind, (struct strings){ 0 }, &job));
		if (!job)
			return NULL;
		TRY(run_job(config, db, handler_of(handlers, kind), job));
	}
}

/* With the lock held. */
static void count_thread_end(struct workers *workers)
{
	assert(workers->threads > 0);
	if (--workers->threads == 0)
		eventfd_write(workers->ended_fd, 1);
}

/*
 * Each thread joins the one that ended before it, and workers_stop() the last. A detached thread could still be
 * freeing what OpenSSL keeps for it while exit() takes that library down.
 */
static void thread_ended(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	bool has_previous = workers->any_ended;
	pthread_t previous = workers->last_ended;
	workers->any_ended = true;
	workers->last_ended = pthread_self();
	count_thread_end(workers);
	pthread_mutex_unlock(&workers->lock);
	if (has_previous)
		pthread_join(previous, NULL);
}

/* The thread must call thread_ended() just before it returns. */
static struct error *thread_start(struct workers *workers, void *(*run)(void *), void *argument)
{
	pthread_t thread;
	pthread_mutex_lock(&workers->lock);
	errno = pthread_create(&thread, NULL, run, argument);
	struct error *err = errno ? error_errno("starting a worker") : NULL;
	if (!err)
		workers->threads++;
	pthread_mutex_unlock(&workers->lock);
	return err;
}

static atomic_size_t *waiting_count(const struct workers *workers, const char *kind)
{
	return &workers->waiting[handler_of(workers->opts.handlers, kind) - workers->opts.handlers];
}

static void task_free(struct task *task)
{
	if (!task)
		return;
	if (!task->job)
		task->workers->asks_debuginfod = false;
	else
		--*waiting_count(task->workers, task->job->kind);
	job_free(task->job);
	vector_clear(&task->wants);
	db_close(task->db);
	auto_close(&task->done_fd);
	free(task);
}
DEFINE_DROP(task, task_free)

static void *run_task(void *argument)
{
	struct task *task = argument;
	struct workers *workers = task->workers;
	struct error *err = task->job ? run_job(&workers->config, task->db,
						handler_of(workers->opts.handlers, task->job->kind), task->job)
				      : debuginfod_ask(&workers->config, task->db, task->wants);
	if (err)
		log_warning("%s", error_text(err));
	error_free(err);
	task_free(task);
	thread_ended(workers);
	return NULL;
}

/* Takes over what the task points to, and runs it on a thread of its own. */
static struct error *start_task(struct task given)
{
	SCOPED(task) task = NEW(struct task);
	int ends[2];
	*task = given;
	task->done_fd = -1;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_errno("starting a job");
	AUTO_CLOSE int done = ends[0];
	task->done_fd = ends[1];
	TRY(thread_start(given.workers, run_task, task));
	task = NULL;
	is_readable(done, TASK_WAIT_SECONDS);
	return NULL;
}

/* Workers claim one at a time, so that together they cannot exceed a handler's most_waiting. */
static struct error *claim_within_limits(struct workers *workers, struct db *db, struct job **job)
{
	AUTO_VECTOR struct strings full = { 0 };
	pthread_mutex_lock(&workers->claiming);
	for (const struct job_handler *handler = workers->opts.handlers; handler->kind; handler++)
		if (handler->most_waiting && *waiting_count(workers, handler->kind) >= handler->most_waiting)
			vector_push(&full, handler->kind);
	struct error *err = job_claim(db, NULL, full, job);
	if (*job && handler_of(workers->opts.handlers, (*job)->kind)->most_waiting)
		++*waiting_count(workers, (*job)->kind);
	pthread_mutex_unlock(&workers->claiming);
	return err;
}

/* Call it during a turn. A job that must run as a task is not run, but counted and returned in *waiting. */
static struct error *claim_and_run(struct workers *workers, struct db *db, bool *claimed, struct job **waiting)
{
	SCOPED(job) job = NULL;
	TRY(claim_within_limits(workers, db, &job));
	*claimed = job;
	const struct job_handler *handler = job ? handler_of(workers->opts.handlers, job->kind) : NULL;
	if (job && handler->most_waiting)
		*waiting = TAKE(job);
	return job ? run_job(&workers->config, db, handler, job) : NULL;
}

/* A process has one debuginfod task at a time. *busy says that another worker has it. */
static struct error *ask_debuginfod(struct workers *workers, struct db **db, bool *started, bool *busy)
{
	struct symbol_wants wants = { 0 };
	*busy = workers->config.debuginfod.count && atomic_exchange(&workers->asks_debuginfod, true);
	if (*busy || !workers->config.debuginfod.count)
		return NULL;
	struct error *err = symbol_wants_claim(*db, &wants);
	*started = wants.count;
	if (*started)
		return start_task((struct task){ .workers = workers, .db = TAKE(*db), .wants = wants });
	workers->asks_debuginfod = false;
	return err;
}

static struct error *work_once(struct workers *workers, struct db **db, bool *drained)
{
	if (!*db) {
		SCOPED(db) fresh = NULL;
		TRY(db_connect(workers->opts.settings, &fresh));
		TRY(queue_listen(fresh));
		*db = TAKE(fresh);
	}
	struct job *waiting = NULL;
	bool claimed = false, asked = false, asking = false;
	TRY(turn_begin(workers->config.turns));
	struct error *err = is_readable(workers->stop_fd, 0) ? NULL : claim_and_run(workers, *db, &claimed, &waiting);
	turn_end(workers->config.turns);
	if (waiting)
		return start_task((struct task){ .workers = workers, .db = TAKE(*db), .job = waiting });
	if (err || claimed)
		return err;
	TRY(ask_debuginfod(workers, db, &asked, &asking));
	if (asked)
		return NULL;
	int64_t unfinished = 1;
	if (workers->opts.drain && !asking)
		TRY(queue_unfinished(*db, &unfinished));
	*drained = !unfinished;
	return *drained ? NULL : db_wait(*db, POLL_SECONDS, workers->stop_fd);
}

static void *work(void *argument)
{
	struct workers *workers = argument;
	struct db *db = NULL;
	bool drained = false;
	for (unsigned failures = 0;
	     !drained && !is_readable(workers->stop_fd, failures ? clock_backoff(failures, 0.1, 5) : 0);) {
		SCOPED(error) err = work_once(workers, &db, &drained);
		failures = err ? failures + 1 : 0;
		if (err)
			log_warning("%s", error_text(err));
	}
	db_close(db);
	thread_ended(workers);
	return NULL;
}

struct error *workers_start(const struct workers_opts *opts, struct workers **out)
{
	SCOPED(workers) workers = NEW(struct workers);
	*workers = (struct workers){ .opts = *opts,
				     .config = *opts->config,
				     .stop_fd = eventfd(0, EFD_CLOEXEC),
				     .ended_fd = eventfd(0, EFD_CLOEXEC),
				     .claiming = PTHREAD_MUTEX_INITIALIZER,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	workers->config.turns = turns_new(&(struct turns_opts){
		.what = "jobs", .at_once = opts->count, .most_waiting = SIZE_MAX, .seconds = INFINITY });
	size_t kinds = 0;
	while (opts->handlers[kinds].kind)
		kinds++;
	workers->waiting = xcalloc(kinds, sizeof *workers->waiting);
	if (workers->stop_fd < 0 || workers->ended_fd < 0)
		return error_errno("starting the workers");
	/* This thread is counted too, so that the count cannot reach zero before all have started. */
	struct error *err = NULL;
	workers->threads = 1;
	for (size_t started = 0; !err && started < opts->count; started++)
		err = thread_start(workers, work, workers);
	pthread_mutex_lock(&workers->lock);
	count_thread_end(workers);
	pthread_mutex_unlock(&workers->lock);
	TRY(err);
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
	while (workers->stop_fd >= 0 && workers->ended_fd >= 0 && !is_readable(workers->ended_fd, GRACE_SECONDS))
		interrupt_work();
	/* The last thread may still hold the lock. */
	pthread_mutex_lock(&workers->lock);
	pthread_mutex_unlock(&workers->lock);
	if (workers->any_ended)
		pthread_join(workers->last_ended, NULL);
	free(workers->waiting);
	turns_free(workers->config.turns);
	auto_close(&workers->stop_fd);
	auto_close(&workers->ended_fd);
	free(workers);
}
