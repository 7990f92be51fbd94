/*
 * reindex.h: reads the files of db/files/unindexed_files.h into the index of build ids, and repairs the runs that
 * lacked them.
 */
#pragma once

#include "ingest/ingest.h"

#define REINDEX_JOB "reindex"

/* Files that the store lacks stay listed. */
MUST_USE struct error *reindex_run_job(const struct ingest_config *config, struct db *db, struct job *job);
/* Queues the job if any file is listed, for when the store has gained files. */
MUST_USE struct error *reindex_queue(struct db *db);
