/* store_add.c: hashing and compressing local files, and handing them to the backend. */
#include "base/file.h"
#include "base/names.h"
#include "store/store_read.h"
#include "store/stored_file.h"

#define CONTEXT "adding to the store"

/* Smaller files are compressed side by side. Larger ones take turns, and each uses all threads. */
enum { LARGE_FILE_BYTES = 8 << 20 };

static struct error *compress_blob(const struct store *store, struct scratch *scratch, struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	AUTO_FREE char *path = scratch_new_path(scratch);
	TRY(file_open_regular(blob->path, &fd, NULL));
	TRY(error_about(stored_file_write(fd, &blob->hash, path, store->backend->is_local), blob->path));
	TRY(blob_check_unchanged(blob));
	blob->compressed_path = TAKE(path);
	return NULL;
}

/* S3 can only tell whether its object is intact by comparing it with the compressed bytes, so it always needs them. */
static struct error *compress_if_lacking(struct store_session *session, struct blob *blob)
{
	const struct store *store = session->store;
	bool found = false;
	if (blob->state != BLOB_LOCAL || blob->compressed_path)
		return NULL;
	if (store->backend->is_local)
		TRY(store->backend->has(session, layout_key(LAYOUT_COMPRESSED, &blob->hash), &found, NULL));
	return found ? NULL : error_wrap(compress_blob(store, session->scratch, blob), CONTEXT);
}

static struct error *prepare_blob(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	const struct store_backend *backend = session->store->backend;
	if (*blob->hash.text)
		return NULL;
	TRY(backend->check_size ? error_wrap(backend->check_size(blob->path), CONTEXT) : NULL);
	TRY(blob_hash(blob));
	return blob->stamp.size < LARGE_FILE_BYTES ? compress_if_lacking(session, blob) : NULL;
}

struct error *store_prepare(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	__attribute__((cleanup(store_session_clear))) struct store_session session = { .store = store,
										       .scratch = scratch };
	TRY(store_for_each(store, scratch, blobs, prepare_blob, NULL));
	vector_for_each(blob, &blobs)
		if (blob->stamp.size >= LARGE_FILE_BYTES)
			TRY(compress_if_lacking(&session, blob));
	return NULL;
}

/* Marks the blob as stored if an intact file is there, and otherwise sees that it has a compressed copy. */
static struct error *check_or_compress(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	if (session->store->backend->is_local)
		TRY(store_check_key(session, LAYOUT_COMPRESSED, blob));
	if (blob->state == BLOB_STORED || blob->compressed_path)
		return NULL;
	return compress_blob(session->store, session->scratch, blob);
}

struct error *store_add(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	AUTO_NAMES seen = { 0 };
	AUTO_BLOBS distinct = { 0 };
	vector_for_each(blob, &blobs) {
		assert(*blob->hash.text);
		if (blob->state == BLOB_LOCAL && names_add(&seen, blob->hash.text) == distinct.count)
			blobs_add(&distinct, blob);
	}
	return error_wrap(store_for_each(store, scratch, distinct, check_or_compress, NULL)
				  ?: store->backend->add(store, distinct),
			  CONTEXT);
}
