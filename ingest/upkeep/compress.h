/*
 * compress.h: compresses the files that earlier versions stored uncompressed. Safe beside readers, writers and sweeps.
 */
#pragma once

#include "ingest/ingest.h"

#define COMPRESS_JOB "compress"

/* For a store that nothing sweeps, such as a backup's. If it is interrupted, another call does the rest. */
MUST_USE struct error *compress_unswept_store(const struct store *store);
/* The same for the service's store. Call it without a turn: it takes one for each batch, so that runs go on. */
MUST_USE struct error *compress_run_job(const struct ingest_config *config, struct db *db, struct job *job);
