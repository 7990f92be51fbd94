/*
 * backend.h: what a kind of store provides to store.c. The calls are those of store.h,
 * except that `add` gets distinct blobs, sorted by hash, and that `fetch` only sets the paths of those that are there.
 */
#pragma once

#include "store/store.h"

struct store_backend {
	struct error *(*add)(const struct store *store, struct scratch *scratch, struct blobs blobs);
	struct error *(*prepare)(const struct store *store, struct scratch *scratch, struct blob *blob); /* Or NULL. */
	struct error *(*fetch)(const struct store *store, struct scratch *scratch, struct blobs blobs);
	struct error *(*missing)(const struct store *store, struct hashes hashes, struct hashes *out);
	struct error *(*list)(const struct store *store, store_visitor *visit, void *context);
	struct error *(*remove)(const struct store *store, const struct sha256 *hash);
	bool reads_in_place; /* `fetch` needs no scratch folder. */
};

struct store {
	const struct store_backend *backend;
	char *root;	    /* The path or URL under which this ledger's blobs are. */
	char *scratch_home; /* The parent of its scratch folders. */
	struct s3_settings {
		char *bucket_url, *key_prefix, *scope, *token_header;
		const char *key_id, *secret;
	} s3;
};

MUST_USE struct error *store_open_folder(const char *folder, const char *store_namespace, struct store *store);
/* `place` is what follows s3://. */
MUST_USE struct error *store_open_s3(const char *place, const char *store_namespace, struct store *store);

/* ROOT/X/HASH, where X is the hash's first digit. The caller frees it. */
char *store_place_of(const struct store *store, const struct sha256 *hash);
