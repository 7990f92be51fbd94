/*
 * worker.h: threads that take jobs from the queue, and retry or fail them.
 *
 * A job uses the processor only during a turn, of which there is one for each worker. A job that waits for another host
 * runs on a thread of its own and has no turn meanwhile, so that a slow host holds up no other job.
 */
#pragma once

#include "db/pg/db.h"
#include "ingest/ingest.h"

struct job_handler {
	const char *kind;
	/*
	 * Called outside a transaction. ERR_TRANSIENT has the job retried later, and any other error fails it. One that
	 * succeeds is marked done, by the handler's own transaction if it `finishes`.
	 */
	struct error *(*run)(const struct ingest_config *config, struct db *db, struct job *job);
	bool finishes;
	/*
	 * For a job that waits for another host: how many of the kind a process may run at once, each with a connection
	 * to the database. It is called without a turn, and takes one for any heavy work.
	 */
	size_t most_waiting;
};

struct workers_opts {
	const struct ingest_config *config;
	const struct db_settings *settings;
	const struct job_handler *handlers; /* Ends with a NULL kind. */
	size_t count;
	bool drain; /* End once no job is waiting, running or due a retry. */
};

struct workers;

/* What the options point to must outlive the workers. */
MUST_USE struct error *workers_start(const struct workers_opts *opts, struct workers **out);
/* Readable once all have ended by themselves. */
int workers_ended_fd(const struct workers *workers);
/* Gives running jobs a few seconds to finish, queues the rest again, and frees the workers. */
void workers_stop(struct workers *workers);
DEFINE_DROP(workers, workers_stop)

/* Does the due jobs of one kind on this thread. */
MUST_USE struct error *jobs_run_now(const struct ingest_config *config, struct db *db,
				    const struct job_handler *handlers, const char *kind);
