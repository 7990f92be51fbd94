#include "store/conversion.h"

#include "store/store_read.h"

struct error *conversion_list(const struct store *store, store_visitor *visit, void *context)
{
	bool has_any;
	TRY(store_may_have_plain_files(store, &has_any));
	for (size_t i = 0; has_any && i < PLAIN_FOLDER_COUNT; i++)
		TRY(store->backend->list(store, layout_folder(LAYOUT_PLAIN, i).text, visit, context));
	return NULL;
}

static struct error *compress_plain_file(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	blob->state = BLOB_MISSING;
	return store_copy_key(session, LAYOUT_PLAIN, blob);
}

struct error *conversion_prepare(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	return error_wrap(store_for_each(store, scratch, blobs, compress_plain_file, NULL), "reading from the store");
}

/* A file that a sweep has removed must not come back, since nothing would remove it again. */
static struct error *mark_local_unless_swept(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	bool found = false;
	if (blob->state == BLOB_STORED)
		TRY(session->store->backend->has(session, layout_key(LAYOUT_PLAIN, &blob->hash), &found, NULL));
	if (found)
		blob->state = BLOB_LOCAL;
	return NULL;
}

static struct error *remove_plain_file(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	if (blob->state != BLOB_LOCAL)
		return NULL;
	blob->state = BLOB_STORED;
	return session->store->backend->remove(session, layout_key(LAYOUT_PLAIN, &blob->hash));
}

struct error *conversion_finish(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	TRY(error_wrap(store_for_each(store, scratch, blobs, mark_local_unless_swept, NULL), "looking in the store"));
	TRY(store_add(store, scratch, blobs));
	return error_wrap(store_for_each(store, scratch, blobs, remove_plain_file, NULL), "removing from the store");
}
