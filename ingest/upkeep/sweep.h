/* sweep.h: frees the store of what nothing needs any more. Safe beside running workers, servers and other sweeps. */
#pragma once

#include "store/store.h"

struct db;

struct sweep_opts {
	/* Dates; 0 for none. Runs stored before the first give up their recordings and binaries, and keep totals. */
	double recordings_before;
	/* Uploaded symbol files that no run uses, though a later one could, go if they came before this. */
	double binaries_before;
	bool dry_run;
};

struct sweep_result {
	uint64_t runs_released, blobs, bytes;
};

/* Also takes what deleted runs and failed attempts left behind. Call it outside a transaction. opts may be NULL. */
MUST_USE struct error *store_sweep(struct db *db, const struct store *store, const struct sweep_opts *opts,
				   struct sweep_result *out);
