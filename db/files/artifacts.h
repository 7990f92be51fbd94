/*
 * artifacts.h: which blobs of the artifact store are in use.
 *
 * A writer calls artifacts_hold() in a transaction, then makes sure that its blobs are in the store, then refers to
 * them, and commits. A sweep removes blobs only between artifacts_try_lock() and its commit, which no writer's
 * hold overlaps. So a committed reference always has its blob.
 */
#pragma once

#include "base/sha256.h"
#include "db/pg/value.h"

struct db;

/* The caller frees it. */
MUST_USE struct error *store_namespace_load(struct db *db, char **out);

MUST_USE struct error *artifacts_hold(struct db *db);
MUST_USE struct error *artifacts_keep_for_job(struct db *db, int64_t job, struct hashes hashes);
/* For a job that has stored `run`. */
MUST_USE struct error *artifacts_release_job(struct db *db, int64_t job, int64_t run);
/* Sets the run's manifest, and adds to its references. */
MUST_USE struct error *artifacts_keep_for_run(struct db *db, int64_t run, const json_t *manifest, struct hashes hashes);
/* Locks the run and its manifest until the transaction ends. *out is NULL if the run has none, or has gone. */
MUST_USE struct error *artifacts_lock_manifest(struct db *db, int64_t run, json_t **out);
/* Deletes the run's manifest, references and wants. */
MUST_USE struct error *artifacts_release_run(struct db *db, int64_t run);
/* From a value of run_source.packed_manifest. */
MUST_USE struct error *manifest_unpack(struct bytes frame, json_t **out);
/* For migration 0013: compresses a few more of the manifests that are stored as JSON. */
MUST_USE struct error *manifests_pack_some(struct db *db, double *percent);

/* Dates; 0 for none. */
struct artifact_ages {
	double runs_before;    /* The references of runs stored before this do not count. */
	double uploads_before; /* Symbol files that were uploaded before this stay only if a run uses them. */
};

/* artifacts_release_run() for each run stored before the date. With `count_only`, changes nothing. */
MUST_USE struct error *artifacts_release_old_runs(struct db *db, double before, bool count_only, uint64_t *count);
/* Appends those of the hashes that nothing needs. */
MUST_USE struct error *artifacts_unused(struct db *db, struct hashes hashes, struct artifact_ages ages,
					struct hashes *out);
/*
 * Takes the exclusive lock, unless a writer has artifacts_hold(). It does not wait, since later writers would then have
 * to wait behind it.
 */
MUST_USE struct error *artifacts_try_lock(struct db *db, bool *locked);
/* Whether a writer is waiting for that lock. If so, its holder should commit soon. */
MUST_USE struct error *artifacts_writer_waits(struct db *db, bool *waits);

/* Appends the next few hundred hashes after `after` (or the first, if it is empty) that a run, job or upload needs. */
MUST_USE struct error *artifacts_needed(struct db *db, const struct sha256 *after, struct hashes *out);
/* The rest is for db/. Hashes are sent as an array of hex strings, which HASHES() turns into a set of bytea. */
struct db_array db_array_of_hashes(struct hashes hashes);
#define HASHES(parameter) "(SELECT decode(hex, 'hex') FROM unnest(" parameter ") AS hex)"
/* SQL for the rows of run_artifact that have a hash. Its index holds only the first bytes, which halves its size. */
#define RUN_ARTIFACTS(wanted) \
	"(SELECT run_id FROM run_artifact WHERE substr(hash, 1, 7) = substr(" wanted ", 1, 7) AND hash = " wanted ")"
MUST_USE struct error *query_hashes(struct db *db, const char *sql, struct db_args args, struct hashes *out);
