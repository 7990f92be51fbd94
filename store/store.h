/*
 * store.h: recordings, reports and binaries by the SHA-256 of their content, in a folder or an S3 bucket.
 * Any number of threads, processes and hosts may share a store. What must stay is recorded in the database: see
 * db/files/artifacts.h for how a writer keeps a sweep away.
 */
#pragma once

#include "base/process/scratch.h"
#include "store/blob.h"

struct store;

/*
 * `location` is a folder or s3://BUCKET[/PREFIX]. Each database keeps its blobs apart under its own `ledger` name, so
 * that pruning one never takes another's. `local` is a folder for scratch files where the store is remote.
 */
MUST_USE struct error *store_open(const char *location, const char *store_namespace, const char *local,
				  struct store **out);
void store_free(struct store *store);
DEFINE_DROP(store, store_free)

/* A scratch folder from which files can move into the store without being copied. */
MUST_USE struct error *store_scratch(const struct store *store, struct scratch **out);

/*
 * Puts the local ones in, in the place of any damaged copy, and all are durable when it returns. Files in `scratch`, a
 * store_scratch(), may be gone afterwards; others are copied, and must not have changed since blob_hash().
 */
MUST_USE struct error *store_add(const struct store *store, struct scratch *scratch, const struct blobs *blobs);
/* Does the copying for one blob, hashed or not, ahead of store_add() and with no need of a hold. May change its path.
 */
MUST_USE struct error *store_prepare(const struct store *store, struct scratch *scratch, struct blob *blob);
/* Checks each blob's content, and sets its state and a path to read, downloading into `scratch` if need be. */
MUST_USE struct error *store_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs);

/* Appends those of `hashes` that the store lacks. It does not read the others. */
MUST_USE struct error *store_missing(const struct store *store, struct hashes hashes, struct hashes *out);
/* The same, with the damaged ones too if the store is a folder, where finding them needs no download. */
MUST_USE struct error *store_unusable(const struct store *store, struct hashes hashes, struct hashes *out);

struct store_entry {
	struct sha256 hash;
	uint64_t size;
	double added; /* A date. */
};

/* Calls `visit` with every blob, some hundreds at a time. It may remove them. */
typedef struct error *store_visitor(void *context, const struct store_entry *entries, size_t count);
MUST_USE struct error *store_list(const struct store *store, store_visitor *visit, void *context);
/* An absent blob is no error, and a fault is not retried. Only for ingest/upkeep/sweep.h, which knows when it is safe.
 */
MUST_USE struct error *store_remove(const struct store *store, const struct sha256 *hash);
