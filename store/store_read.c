/* store_read.c: finding blobs in a store, and reading them out of it. */
#include "store/store_read.h"

#include <fcntl.h>

#include "base/file.h"
#include "store/stored_file.h"

/* Looks at one of a blob's keys. It sets the state to BLOB_STORED or BLOB_DAMAGED if a file is there. */
typedef struct error *key_reader(struct store_session *session, enum layout layout, struct blob *blob);

static void set_found(struct blob *blob, bool intact)
{
	blob->state = intact ? BLOB_STORED : BLOB_DAMAGED;
}

static struct error *open_key(struct store_session *session, enum layout layout, const struct blob *blob, int *fd)
{
	return session->store->backend->open(session, layout_key(layout, &blob->hash), fd);
}

static struct error *find_key(struct store_session *session, enum layout layout, struct blob *blob)
{
	bool found;
	TRY(session->store->backend->has(session, layout_key(layout, &blob->hash), &found, &blob->stored_size));
	if (found)
		blob->state = BLOB_STORED;
	return NULL;
}

struct error *store_check_key(struct store_session *session, enum layout layout, struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	bool intact;
	TRY(open_key(session, layout, blob, &fd));
	if (fd < 0)
		return NULL;
	TRY(stored_file_check(fd, layout, &blob->hash, &intact));
	set_found(blob, intact);
	return NULL;
}

/* *fd is -1, or the file that was found. */
static struct error *open_verified(struct store_session *session, enum layout layout, struct blob *blob, int *fd)
{
	bool intact;
	TRY(open_key(session, layout, blob, fd));
	if (*fd < 0)
		return NULL;
	TRY(stored_file_read(*fd, layout, &blob->hash, -1, &intact));
	set_found(blob, intact);
	return NULL;
}

static struct error *verify_key(struct store_session *session, enum layout layout, struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	return open_verified(session, layout, blob, &fd);
}

struct error *store_copy_key(struct store_session *session, enum layout layout, struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	TRY(open_verified(session, layout, blob, &fd));
	if (blob->state != BLOB_STORED)
		return NULL;
	if (layout == LAYOUT_PLAIN)
		return store_session_compress(session, (struct plain_content){ .fd = fd }, blob);
	blob->compressed_path = scratch_new_path(session->scratch);
	return copy_open_file(fd, "a stored file", blob->compressed_path);
}

/* A plain file is copied too, since the conversion may remove it while the path is in use. */
static struct error *fetch_key(struct store_session *session, enum layout layout, struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	bool intact;
	TRY(open_key(session, layout, blob, &fd));
	if (fd < 0)
		return NULL;
	AUTO_FREE char *path = scratch_new_path(session->scratch);
	AUTO_CLOSE int plain = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (plain < 0)
		return error_errno("creating %s", path);
	TRY(stored_file_read(fd, layout, &blob->hash, plain, &intact));
	set_found(blob, intact);
	if (intact)
		blob->path = TAKE(path);
	else
		unlink(path);
	return NULL;
}

struct lookup {
	key_reader *read;
	bool may_be_plain;
};

/* The conversion adds the compressed file before it removes the plain one, so in this order one of them is found. */
static struct error *read_blob(struct store_session *session, struct blob *blob, void *context)
{
	const struct lookup *lookup = context;
	blob->state = BLOB_MISSING;
	if (lookup->may_be_plain)
		TRY(lookup->read(session, LAYOUT_PLAIN, blob));
	return blob->state == BLOB_STORED ? NULL : lookup->read(session, LAYOUT_COMPRESSED, blob);
}

static struct error *read_blobs(const struct store *store, struct scratch *scratch, struct blobs blobs,
				key_reader *read)
{
	struct lookup lookup = { .read = read };
	if (!blobs.count)
		return NULL;
	return error_wrap(store_may_have_plain_files(store, &lookup.may_be_plain)
				  ?: store_for_each(store, scratch, blobs, read_blob, &lookup),
			  read == find_key ? "looking in the store" : "reading from the store");
}

struct error *store_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	return read_blobs(store, scratch, blobs, fetch_key);
}

struct error *store_verify(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	return read_blobs(store, scratch, blobs, verify_key);
}

struct error *store_copy(const struct store *from, const struct store *to, struct blobs blobs)
{
	SCOPED(scratch) scratch = NULL;
	AUTO_VECTOR struct blobs intact = { 0 };
	if (!blobs.count)
		return NULL;
	TRY(store_scratch(to, &scratch));
	TRY(read_blobs(from, scratch, blobs, store_copy_key));
	vector_for_each(blob, &blobs)
		if (blob->state == BLOB_STORED)
			vector_push(&intact, { .hash = blob->hash, .compressed_path = blob->compressed_path });
	return store_add(to, scratch, intact);
}

static struct error *list_not_found(const struct store *store, struct hashes hashes, key_reader *read,
				    struct hashes *out)
{
	AUTO_BLOBS blobs = blobs_of_hashes(hashes);
	TRY(read_blobs(store, NULL, blobs, read));
	vector_for_each(blob, &blobs)
		if (blob->state != BLOB_STORED)
			vector_push(out, blob->hash);
	return NULL;
}

struct error *store_missing(const struct store *store, struct hashes hashes, struct hashes *out)
{
	return list_not_found(store, hashes, find_key, out);
}

struct error *store_unusable(const struct store *store, struct hashes hashes, struct hashes *out)
{
	return list_not_found(store, hashes, store->backend->is_local ? store_check_key : find_key, out);
}

struct error *store_measure(const struct store *store, struct hashes hashes, struct store_entries *out)
{
	AUTO_BLOBS blobs = blobs_of_hashes(hashes);
	TRY(read_blobs(store, NULL, blobs, find_key));
	vector_for_each(blob, &blobs)
		if (blob->state == BLOB_STORED)
			vector_push(out, { .hash = blob->hash, .size = blob->stored_size });
	return NULL;
}
