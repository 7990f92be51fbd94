/* store.c: opening a store, and the calls that look into no file. */
#include "store/backend.h"

#include "base/file.h"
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
	free(store->s3.lacks_plain_files);
	free(store);
}

char *store_path_of(const struct store *store, struct store_key key)
{
	return xasprintf("%s/%s", store->root, key.text);
}

struct error *store_scratch(const struct store *store, struct scratch **out)
{
	return scratch_create(store->scratch_home, out);
}

struct error *store_may_have_plain_files(const struct store *store, bool *out)
{
	*out = true;
	return store->backend->may_have_plain_files ? store->backend->may_have_plain_files(store, out) : NULL;
}

void store_session_clear(struct store_session *session)
{
	http_client_free(session->client);
	stored_file_writer_free(session->writer);
}

struct error *store_session_compress(struct store_session *session, struct plain_content plain, struct blob *blob)
{
	AUTO_FREE char *path = scratch_new_path(session->scratch);
	session->writer = session->writer ?: stored_file_writer_new();
	TRY(stored_file_write(session->writer, plain, &blob->hash, path, session->store->backend->is_local));
	blob->compressed_path = TAKE(path);
	return NULL;
}

struct blob_loop {
	struct store_session *sessions; /* One for each thread. */
	struct blob *blobs;
	store_step *step;
	void *context;
};

static struct error *run_step(void *context, size_t index)
{
	const struct blob_loop *loop = context;
	return loop->step(&loop->sessions[parallel_thread_number()], &loop->blobs[index], loop->context);
}

struct error *store_for_each(const struct store *store, struct scratch *scratch, struct blobs blobs, store_step *step,
			     void *context)
{
	size_t width = parallel_width();
	AUTO_FREE struct store_session *sessions = xcalloc(width, sizeof *sessions);
	for (size_t i = 0; i < width; i++)
		sessions[i] = (struct store_session){ .store = store, .scratch = scratch };
	struct blob_loop loop = { .sessions = sessions, .blobs = blobs.items, .step = step, .context = context };
	struct error *err = parallel_try(blobs.count, run_step, &loop);
	for (size_t i = 0; i < width; i++)
		store_session_clear(&sessions[i]);
	return err;
}

struct error *store_list(const struct store *store, store_visitor *visit, void *context)
{
	return store->backend->list(store, "", visit, context);
}

static struct error *remove_copies(const struct store *store, const struct sha256 *hash)
{
	__attribute__((cleanup(store_session_clear))) struct store_session session = { .store = store };
	bool may_be_plain;
	TRY(store_may_have_plain_files(store, &may_be_plain));
	if (may_be_plain)
		TRY(store->backend->remove(&session, layout_key(LAYOUT_PLAIN, hash)));
	return store->backend->remove(&session, layout_key(LAYOUT_COMPRESSED, hash));
}

struct error *store_remove(const struct store *store, const struct sha256 *hash)
{
	return error_wrap(remove_copies(store, hash), "removing from the store");
}

struct hashes store_entry_hashes(const struct store_entry *entries, size_t count)
{
	struct hashes hashes = { 0 };
	for (size_t i = 0; i < count; i++)
		vector_push(&hashes, entries[i].hash);
	return hashes;
}
