/* store_add.c: hashing and compressing local files, and handing them to the backend. */
#include "base/file.h"
#include "base/names.h"
#include "store/store_read.h"

#define CONTEXT "adding to the store"

/* Smaller files are compressed side by side. Larger ones take turns, and each uses all threads. */
enum { LARGE_FILE_BYTES = 8 << 20 };

/* *fd is the blob's file, or -1 if that is yet to be opened. */
static struct error *compress_blob(struct store_session *session, struct blob *blob, int *fd)
{
	if (*fd < 0)
		TRY(file_open_regular(blob->path, fd, NULL));
	TRY(error_about(store_session_compress(session, (struct plain_content){ .fd = *fd }, blob), blob->path));
	return blob_check_unchanged(blob);
}

/* S3 can only tell whether its object is intact by comparing it with the compressed bytes, so it always needs them. */
static struct error *compress_if_lacking(struct store_session *session, struct blob *blob, int *fd)
{
	const struct store *store = session->store;
	bool found = false;
	if (blob->state != BLOB_LOCAL || blob->compressed_path)
		return NULL;
	if (store->backend->is_local)
		TRY(store->backend->has(session, layout_key(LAYOUT_COMPRESSED, &blob->hash), &found, NULL));
	return found ? NULL : error_wrap(compress_blob(session, blob, fd), CONTEXT);
}

static struct error *prepare_blob(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	const struct store_backend *backend = session->store->backend;
	if (*blob->hash.text)
		return NULL;
	TRY(backend->check_size ? error_wrap(backend->check_size(blob->path), CONTEXT) : NULL);
	AUTO_CLOSE int fd = -1;
	TRY(blob_open_and_hash(blob, &fd));
	return blob->stamp.size < LARGE_FILE_BYTES ? compress_if_lacking(session, blob, &fd) : NULL;
}

struct error *store_prepare(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	__attribute__((cleanup(store_session_clear))) struct store_session session = { .store = store,
										       .scratch = scratch };
	TRY(store_for_each(store, scratch, blobs, prepare_blob, NULL));
	vector_for_each(blob, &blobs) {
		AUTO_CLOSE int fd = -1;
		if (blob->stamp.size >= LARGE_FILE_BYTES)
			TRY(compress_if_lacking(&session, blob, &fd));
	}
	return NULL;
}

struct error *store_prepare_content(const struct store *store, struct scratch *scratch, struct bytes content,
				    struct blob *blob)
{
	__attribute__((cleanup(store_session_clear))) struct store_session session = { .store = store,
										       .scratch = scratch };
	return error_wrap(store_session_compress(&session, (struct plain_content){ .fd = -1, .bytes = content }, blob),
			  CONTEXT);
}

/* Marks the blob as stored if an intact file is there, and otherwise sees that it has a compressed copy. */
static struct error *check_or_compress(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	AUTO_CLOSE int fd = -1;
	if (session->store->backend->is_local)
		TRY(store_check_key(session, LAYOUT_COMPRESSED, blob));
	return blob->state == BLOB_STORED || blob->compressed_path ? NULL : compress_blob(session, blob, &fd);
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
