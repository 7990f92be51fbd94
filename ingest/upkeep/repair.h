/* repair.h: resolves stored tests again, once the store has symbols that they lacked. */
#pragma once

#include "ingest/ingest.h"

#define REPAIR_JOB "repair"

/* Queues a REPAIR_JOB for each run that symbol_wants_due() gives. `count` may be NULL. */
MUST_USE struct error *repairs_queue(struct db *db, struct strings build_ids, int64_t run, size_t *count);
/* For files that are intact in the store now: queues the repairs that waited for those of them that were lost. */
MUST_USE struct error *repairs_queue_found(struct db *db, struct hashes hashes);
MUST_USE struct error *repair_run_job(const struct ingest_config *config, struct db *db, struct job *job);
