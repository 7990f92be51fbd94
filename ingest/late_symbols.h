/* late_symbols.h: binaries and debug files that come by themselves, and the profiles that they repair. */
#pragma once

#include "ingest/ingest.h"

#define REPAIR_JOB "repair"

struct added_symbols {
	size_t files; /* ELF files with a build id. Others are left out. */
	size_t runs;  /* That will be resolved again. */
};
MUST_USE struct error *late_symbols_add(const struct store *store, struct db *db, struct strings paths,
					struct added_symbols *out);

/* Queues a REPAIR_JOB for each run that lacked one of the build ids and can now have it. `runs` may be NULL. */
MUST_USE struct error *repairs_queue(struct db *db, struct strings build_ids, size_t *runs);
MUST_USE struct error *repair_run_job(const struct ingester *ingester, struct db *db, struct job *job);

/* Asks the debuginfod servers for a few of the build ids that runs lack. *asked is false if none was due. */
MUST_USE struct error *debuginfod_ask(const struct ingester *ingester, struct db *db, bool *asked);
