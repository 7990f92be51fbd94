/*
 * artifacts.h: which blobs of the artifact store are in use.
 *
 * A writer calls artifacts_hold() in a transaction, then makes sure that its blobs are in the store, then refers to
 * them, and commits. A sweep removes blobs only between artifacts_claim_unused() and its commit, which no writer's
 * hold overlaps. So a committed reference always has its blob.
 */
#pragma once

#include "base/sha256.h"
#include "db/pg/value.h"

struct db;

/* The caller frees it. */
MUST_USE struct error *store_namespace_load(struct db *db, char **out);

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
/* The same, but first waits until no writer is at work, keeps writers out, and has the database forget the files. */
MUST_USE struct error *artifacts_claim_unused(struct db *db, struct hashes hashes, struct artifact_ages ages,
					      struct hashes *out);

/* Appends the next few hundred hashes after `after` (or the first, if it is empty) that a run, job or upload needs. */
MUST_USE struct error *artifacts_needed(struct db *db, const struct sha256 *after, struct hashes *out);
/*
 * What the files are called, and all that needs them, by name:
 * [{"hash", "role", "name", "build_id", "runs": [{"id", "machine", "order"}], "jobs"}]. The role and the name are those
 * in a manifest, or null for a file that came by itself.
 */
MUST_USE struct error *artifacts_describe(struct db *db, struct hashes hashes, json_t **out);

/* For db/: hashes as a parameter, SQL for the set that such a parameter stands for, and a column of hex digits. */
struct db_array db_array_of_hashes(struct hashes hashes);
#define HASHES(parameter) "(SELECT decode(hex, 'hex') FROM unnest(" parameter ") AS hex)"
MUST_USE struct error *query_hashes(struct db *db, const char *sql, struct db_args args, struct hashes *out);
