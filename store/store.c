#include "store/backend.h"

#include "base/file.h"
#include "base/names.h"
#include "base/process/parallel.h"
#include "base/text.h"

struct error *store_open(const char *location, const char *store_namespace, const char *local, struct store **out)
{
	SCOPED(store) store = NEW(struct store);
	const char *bucket = text_after(location, "s3://");
	if (bucket) {
		store->scratch_home = xstrdup(local);
		TRY(store_open_s3(bucket, store_namespace, store));
	} else if (strstr(location, "://") || !*location) {
		return error_new(ERR_USAGE, "the store must be a folder or s3://BUCKET/PREFIX");
	} else {
		TRY(error_wrap(store_open_folder(location, store_namespace, store), "opening the store"));
	}
	*out = TAKE(store);
	return NULL;
}

void store_free(struct store *store)
{
	if (!store)
		return;
	free(store->root);
	free(store->scratch_home);
	free(store->s3.bucket_url);
	free(store->s3.key_prefix);
	free(store->s3.scope);
	free(store->s3.token_header);
	free(store);
}

char *store_place_of(const struct store *store, const struct sha256 *hash)
{
	return xasprintf("%s/%c/%s", store->root, hash->text[0], hash->text);
}

struct error *store_scratch(const struct store *store, struct scratch **out)
{
	return scratch_create(store->scratch_home, out);
}

static int compare_blobs(const void *a, const void *b)
{
	return strcmp(((const struct blob *)a)->hash.text, ((const struct blob *)b)->hash.text);
}

struct error *store_add(const struct store *store, struct scratch *scratch, const struct blobs *blobs)
{
	AUTO_NAMES seen = { 0 };
	AUTO_BLOBS distinct = { 0 };
	vector_for_each(blob, blobs)
		if (blob->state == BLOB_LOCAL && names_add(&seen, blob->hash.text) == distinct.count)
			blobs_add(&distinct, blob);
	vector_sort(&distinct, compare_blobs);
	return error_wrap(store->backend->add(store, scratch, distinct), "adding to the store");
}

struct error *store_prepare(const struct store *store, struct scratch *scratch, struct blob *blob)
{
	if (!store->backend->prepare)
		return NULL;
	return error_wrap(store->backend->prepare(store, scratch, blob), "adding to the store");
}

static struct error *check_fetched(void *blobs, size_t index)
{
	struct blob *blob = &((struct blob *)blobs)[index];
	bool intact = false;
	if (blob->path)
		TRY(blob_verify(blob, &intact));
	blob->state = intact ? BLOB_STORED : blob->path ? BLOB_DAMAGED : BLOB_MISSING;
	if (!intact)
		free(TAKE(blob->path));
	return NULL;
}

struct error *store_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	return error_wrap(store->backend->fetch(store, scratch, blobs)
				  ?: parallel_try(blobs.count, check_fetched, blobs.items),
			  "reading from the store");
}

struct error *store_missing(const struct store *store, struct hashes hashes, struct hashes *out)
{
	return error_wrap(store->backend->missing(store, hashes, out), "looking in the store");
}

struct error *store_unusable(const struct store *store, struct hashes hashes, struct hashes *out)
{
	if (!store->backend->reads_in_place)
		return store_missing(store, hashes, out);
	AUTO_BLOBS blobs = blobs_of_hashes(hashes);
	TRY(store_fetch(store, NULL, blobs));
	vector_for_each(blob, &blobs)
		if (blob->state != BLOB_STORED)
			vector_push(out, blob->hash);
	return NULL;
}

struct error *store_list(const struct store *store, store_visitor *visit, void *context)
{
	return store->backend->list(store, visit, context);
}

struct error *store_remove(const struct store *store, const struct sha256 *hash)
{
	return error_wrap(store->backend->remove(store, hash), "removing from the store");
}
