/*
 * artifacts.h: which blobs of the artifact store are in use.
 *
 * A writer calls artifacts_hold() in a transaction, then makes sure that its blobs are in the store, then refers to
 * them, and commits. A sweep removes blobs only between artifacts_claim_unused() and its commit, which no writer's
 * hold overlaps. So a committed reference always has its blob.
 */
#pragma once

#include "base/json.h"
#include "base/sha256.h"

struct db;
struct db_array;

/* The caller frees it. */
MUST_USE struct error *ledger_name(struct db *db, char **out);

MUST_USE struct error *artifacts_hold(struct db *db);
/* With no hashes, lets go of the job's. */
MUST_USE struct error *artifacts_keep_for_job(struct db *db, int64_t job, struct hashes hashes);
/* Sets the run's manifest, and adds to its references. */
MUST_USE struct error *artifacts_keep_for_run(struct db *db, int64_t run, const json_t *manifest, struct hashes hashes);
/* Locks the manifest until the transaction ends. *out is NULL if the run has none, or has gone. */
MUST_USE struct error *artifacts_lock_manifest(struct db *db, int64_t run, json_t **out);

/* Dates; 0 for none. */
struct artifact_ages {
	double runs_before;    /* Runs stored before this refer to nothing any more. */
	double uploads_before; /* Symbol files that were uploaded before this stay only if a run uses them. */
};

/* Has old runs let go of their blobs. With `count_only`, changes nothing. */
MUST_USE struct error *artifacts_release_runs(struct db *db, double before, bool count_only, uint64_t *count);
/* Appends those of the hashes that nothing needs. */
MUST_USE struct error *artifacts_unused(struct db *db, struct hashes hashes, struct artifact_ages ages,
					struct hashes *out);
/* The same, but first waits for the writers and keeps them out, and has the index of symbol files forget them. */
MUST_USE struct error *artifacts_claim_unused(struct db *db, struct hashes hashes, struct artifact_ages ages,
					      struct hashes *out);

/* For db/: fills an array of DB_TEXT. */
void hashes_to_array(struct hashes hashes, struct db_array *out);
