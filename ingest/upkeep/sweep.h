/* sweep.h: frees the store of what nothing needs any more. Safe beside running workers, servers and other sweeps. */
#pragma once

#include "ingest/ingest.h"

enum sweep_extent {
	SWEEP_RELEASED, /* The files that the database has noted, in time that follows their number. */
	/* Also lists the store once after an upgrade or a restore, which leave files without notes. */
	SWEEP_IF_UNKNOWN,
	SWEEP_WHOLE_STORE, /* Always lists it. */
};

struct sweep_opts {
	/* Dates; 0 for none. Runs stored before the first give up their recordings and binaries, and keep totals. */
	double recordings_before;
	/* Uploaded symbol files that no run uses, though a later one could, go if they came before this. */
	double binaries_before;
	enum sweep_extent extent;
	double most_wait; /* For writers and backups, in seconds. 0 for no limit. */
	bool dry_run;
};

struct sweep_result {
	uint64_t runs_released, blobs, bytes;
	bool is_unfinished; /* It would have had to wait longer. */
};

/* Also takes what deleted runs and failed attempts left behind. Call it outside a transaction. */
MUST_USE struct error *store_sweep(struct db *db, const struct store *store, const struct sweep_opts *opts,
				   struct sweep_result *out);

/* The handler of CLEANUP_JOB. */
MUST_USE struct error *cleanup_run_job(const struct ingest_config *config, struct db *db, struct job *job);
