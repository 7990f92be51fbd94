/*
 * queue.h: the job queue that workers on any number of hosts share.
 *
 * A claimed job is leased. A thread of its own renews the lease until job_free(). The job goes back to the queue once
 * the worker's connection has ended, or the worker has been silent for JOB_LEASE_SECONDS. When that has happened
 * JOB_MOST_DEATHS times, it fails instead. The number of the attempt shuts out a worker whose job has since gone to
 * another.
 */
#pragma once

#include "base/json.h"
#include "base/vector.h"

struct db;
struct rows;
struct run;

enum { JOB_LEASE_SECONDS = 8, JOB_MOST_DEATHS = 5, JOB_DEFAULT_TRIES = 6 };

struct job_request {
	const char *kind;      /* Picks the handler. */
	const json_t *payload; /* For the handler alone: it is never shown. NULL for {}. */
	const char *label;     /* What users see, such as the source's name. No secrets. May be NULL. */
	const char *key;       /* If a job of this kind was ever added with this key, it is returned instead. */
	bool housekeeping;     /* Listed only on request, or once it has failed. Forgotten once done. */
	bool coalesce;	       /* If a job of this kind and payload waits and is due, it is returned instead. */
	double delay;	       /* Seconds before it is due. */
	int tries;	       /* So many transient errors fail it. Tries are 1, 2, 4… up to 300 seconds apart. */
};

/* Inside a transaction, workers see the job once that commits. `id` and `added` may be NULL. */
MUST_USE struct error *job_add(struct db *db, const struct job_request *request, int64_t *id, bool *added);

/* Notes the suite, machine, branch and order of the run that the job is to store, for the list. Any may be NULL. */
MUST_USE struct error *job_name_run(struct db *db, int64_t id, const struct run *run);

struct job {
	int64_t id, attempt; /* The first attempt is 1. */
	char *kind, *label;
	json_t *payload;
	double created;
	struct lease *lease;
};

/*
 * Takes the oldest due job of that kind, or for NULL of any but those in `except`, housekeeping last. A run waits for
 * those that were accepted before it for its machine and order. *out is NULL if there is none. Call it outside any
 * transaction, and do the work on the same connection.
 */
MUST_USE struct error *job_claim(struct db *db, const char *kind, struct strings except, struct job **out);
void job_free(struct job *job);
DEFINE_DROP(job, job_free)

/*
 * Call it in the transaction that stores the job's work, so that both happen or neither does. ERR_CONFLICT if the
 * lease was lost. `run` (or 0) is the run that it made, with which the job is deleted. `result` may be NULL.
 */
MUST_USE struct error *job_finish(struct db *db, const struct job *job, int64_t run, const json_t *result);
/*
 * Call it after the rollback. ERR_TRANSIENT is retried while tries are left, with backoff and no sooner than its
 * error_retry_after(). Any other cause fails the job. Does nothing if the job has gone to another worker, or is done.
 */
MUST_USE struct error *job_fail(struct db *db, const struct job *job, const struct error *cause, bool *will_retry);
/* Queues the job again without counting a failure. For a worker that shuts down. */
MUST_USE struct error *job_release(struct db *db, const struct job *job);
/* Queues a failed job again, with fresh tries. ERR_NOT_FOUND, or ERR_CONFLICT if it has not failed. */
MUST_USE struct error *job_retry(struct db *db, int64_t id);

/* Deletes the jobs that failed before a date. With `count_only`, changes nothing. */
MUST_USE struct error *jobs_prune(struct db *db, double before, bool count_only, uint64_t *count);

/* From now on, db_wait() returns when a job was added or has ended. */
MUST_USE struct error *queue_listen(struct db *db);
/* How many jobs are waiting, running or due a retry. */
MUST_USE struct error *queue_unfinished(struct db *db, int64_t *count);

/* Zero or NULL means any. */
struct jobs_query {
	int64_t id;
	const char *state, *kind; /* queued, running, done or failed. ERR_INPUT for another state. */
	bool housekeeping;	  /* List that too. An id or a kind implies it. */
	int64_t last;		  /* Only so many of the latest. */
};

/* The first columns of jobs_list(). */
enum {
	JOBS_ID,
	JOBS_KIND,
	JOBS_LABEL,
	JOBS_STATE,
	JOBS_ATTEMPTS,
	JOBS_ERROR,
	JOBS_ERROR_KIND,
	JOBS_RUN,
	JOBS_SUITE,
	JOBS_MACHINE,
	JOBS_BRANCH,
	JOBS_ORDER
};

/*
 * Oldest first: rows of id, kind, label, state, attempts, error, error_kind, run, suite, machine, branch, order,
 * result, worker, created_at, due_at, started_at and finished_at. A queued job's `error` is that of its last attempt.
 */
MUST_USE struct error *jobs_list(struct db *db, const struct jobs_query *query, struct rows **out);
/* One of those, or ERR_NOT_FOUND. */
MUST_USE struct error *job_describe(struct db *db, int64_t id, json_t **out);

struct queue_health {
	int64_t queued, running, failed;
	double oldest_queued_seconds; /* How long the oldest queued job has been due, or 0. */
};

MUST_USE struct error *queue_health(struct db *db, struct queue_health *out);
