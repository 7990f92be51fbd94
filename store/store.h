/*
 * store.h: recordings, reports and binaries, compressed, by the SHA-256 of their plain content, in a folder or in S3.
 * Any number of threads, processes and hosts may share a store. What must stay is recorded in the database: see
 * db/files/artifacts.h for how a writer keeps a sweep away.
 */
#pragma once

#include "base/process/scratch.h"
#include "store/blob.h"

struct store;

/*
 * `location` is a folder or s3://BUCKET[/PREFIX]. Each database keeps its blobs apart under its own `store_namespace`,
 * so that pruning one never takes another's. `local` is a folder for scratch files where the store is remote.
 */
MUST_USE struct error *store_open(const char *location, const char *store_namespace, const char *local,
				  struct store **out);
void store_free(struct store *store);
DEFINE_DROP(store, store_free)

/* A scratch folder from which files can move into the store without being copied. */
MUST_USE struct error *store_scratch(const struct store *store, struct scratch **out);

/*
 * Hashes the local blobs that have no hash, and compresses those that the store is likely to lack into `scratch`, a
 * store_scratch(). That is most of store_add()'s work, and needs no hold against sweeps.
 */
MUST_USE struct error *store_prepare(const struct store *store, struct scratch *scratch, struct blobs blobs);
/* The same for a blob that is no file. The caller has set its hash, which is that of `content`. */
MUST_USE struct error *store_prepare_content(const struct store *store, struct scratch *scratch, struct bytes content,
					     struct blob *blob);
/*
 * Puts the local blobs in, in the place of any damaged copy, and all are durable when it returns. Their files must not
 * have changed since they were hashed. It uses up their compressed copies, so call it only once for them.
 */
MUST_USE struct error *store_add(const struct store *store, struct scratch *scratch, struct blobs blobs);

/* These three read each blob, check its content against its hash, and set its state. */

/* An intact blob gets the path of its plain content, in `scratch`. */
MUST_USE struct error *store_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs);
/* Keeps nothing. `scratch` is for downloads. */
MUST_USE struct error *store_verify(const struct store *store, struct scratch *scratch, struct blobs blobs);
/* Adds the intact ones to the store `to`, in which case their state is BLOB_STORED. */
MUST_USE struct error *store_copy(const struct store *from, const struct store *to, struct blobs blobs);

/* Appends those of `hashes` that the store lacks. It does not read the others. */
MUST_USE struct error *store_missing(const struct store *store, struct hashes hashes, struct hashes *out);
/* The same, with the damaged ones too if the store is a folder, where finding them needs no download. */
MUST_USE struct error *store_unusable(const struct store *store, struct hashes hashes, struct hashes *out);

struct store_entry {
	struct sha256 hash;
	uint64_t size; /* As it is stored. */
	double added;  /* A date. */
};

/*
 * Calls `visit` with every blob, some hundreds at a time. It may remove them. A blob that is being converted (see
 * store/conversion.h) may come twice.
 */
typedef struct error *store_visitor(void *context, const struct store_entry *entries, size_t count);
MUST_USE struct error *store_list(const struct store *store, store_visitor *visit, void *context);

/* The caller clears the vector. */
struct hashes store_entry_hashes(const struct store_entry *entries, size_t count);

struct store_entries VECTOR_OF(struct store_entry);

/* Appends an entry, without its date, for each of `hashes` that the store has. */
MUST_USE struct error *store_measure(const struct store *store, struct hashes hashes, struct store_entries *out);
/* Only for ingest/upkeep/sweep.h, which knows when it is safe. An absent blob is no error, and a failure is not
 * retried. */
MUST_USE struct error *store_remove(const struct store *store, const struct sha256 *hash);
