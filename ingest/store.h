/*
 * store.h: recordings, reports and binaries by the SHA-256 of their content, in a folder or an S3 bucket.
 * Any number of threads, processes and hosts may share a store. What must stay is recorded in the database: see
 * db/artifacts.h for how a writer keeps a sweep away.
 */
#pragma once

#include "base/scratch.h"
#include "base/sha256.h"
#include "base/vector.h"

struct store;

/*
 * `location` is a folder or s3://BUCKET[/PREFIX]. Each database keeps its blobs apart under its own `ledger` name, so
 * that pruning one never takes another's. `local` is a folder for scratch files where the store is remote.
 */
MUST_USE struct error *store_open(const char *location, const char *ledger, const char *local, struct store **out);
void store_free(struct store *store);
DEFINE_DROP(store, store_free)

/* A scratch folder from which files can move into the store without being copied. */
MUST_USE struct error *store_scratch(const struct store *store, struct scratch **out);

/* A local file whose hash is known. */
struct blob {
	struct sha256 hash;
	char *path; /* Owned by the list. */
};

struct blobs VECTOR_OF(struct blob);
void blobs_clear(struct blobs *blobs);
#define AUTO_BLOBS __attribute__((cleanup(blobs_clear))) struct blobs

/* Hashes a file where it is. */
MUST_USE struct error *blob_hash(const char *path, struct sha256 *out);
/* Copies a file into `scratch`, hashing the very bytes that it writes. The caller frees out->path. */
MUST_USE struct error *blob_copy(const char *path, struct scratch *scratch, struct blob *out);

/* Puts in files that lie in a store_scratch(), which may be gone afterwards. All are durable when it returns. */
MUST_USE struct error *store_add(const struct store *store, struct blobs blobs);
/* Sets each blob's path to a file to read, downloading into `scratch` if need be. NULL for one that is absent. */
MUST_USE struct error *store_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs);

struct hashes VECTOR_OF(struct sha256);

/* Appends those of `hashes` that the store lacks. */
MUST_USE struct error *store_missing(const struct store *store, struct hashes hashes, struct hashes *out);

struct store_entry {
	struct sha256 hash;
	uint64_t size;
	double added; /* A date. */
};

/* Calls `visit` with every blob, some hundreds at a time. It may remove them. */
typedef struct error *store_visitor(void *context, const struct store_entry *entries, size_t count);
MUST_USE struct error *store_list(const struct store *store, store_visitor *visit, void *context);
/* An absent blob is no error. Only for ingest/sweep.h, which knows when it is safe. */
MUST_USE struct error *store_remove(const struct store *store, const struct sha256 *hash);
