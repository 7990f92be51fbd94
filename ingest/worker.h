/* worker.h: threads that take jobs from the queue, keep their leases alive, and retry or fail them. */
#pragma once

#include "ingest/ingest.h"

struct job;

struct job_handler {
	const char *kind;
	/*
	 * Called outside a transaction. A job that succeeds is then marked done, unless the handler has done that in a
	 * transaction of its own. ERR_PASSING has it retried later, and any other error fails it.
	 */
	struct error *(*run)(const struct ingester *ingester, struct db *db, struct job *job);
};

struct workers;

/* Lets the jobs in hand finish for a few seconds, hands back the rest, and frees the workers. */
void workers_stop(struct workers *workers);
DEFINE_DROP(workers, workers_stop)
