/* folder.c: the store as files. A file gets its name only once its content is on disk. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/process/parallel.h"
#include "base/text.h"
#include "store/backend.h"

#define SHELVES "0123456789abcdef"

enum { LIST_BATCH = 500 };

/* Starting all writes before waiting for any lets the file system do them as one batch. */
static void start_writing(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static char *shelf_path(const struct store *store, char digit)
{
	return xasprintf("%s/%c", store->root, digit);
}

static bool holds(const struct store *store, const struct sha256 *hash)
{
	AUTO_FREE char *place = store_place_of(store, hash);
	return file_is_regular(place);
}

/* Also for blobs that were there already: whoever added them may not have got this far. */
static struct error *sync_shelves(const struct store *store, struct blobs sorted)
{
	vector_for_each(blob, &sorted) {
		if (blob > sorted.items && blob[-1].hash.text[0] == blob->hash.text[0])
			continue;
		AUTO_FREE char *shelf = shelf_path(store, blob->hash.text[0]);
		TRY(file_sync(shelf));
	}
	return NULL;
}

/* A file that is to move in must be ours, and no link to it will do. */
static struct error *bring_near(struct scratch *scratch, struct blob *blob)
{
	AUTO_FREE char *real = realpath(blob->path, NULL);
	const char *rest = real ? text_after(real, scratch_folder(scratch)) : NULL;
	if (!rest || *rest != '/')
		return blob_copy(blob, scratch);
	free(blob->path);
	blob->path = TAKE(real);
	return NULL;
}

static struct error *folder_prepare(const struct store *store, struct scratch *scratch, struct blob *blob)
{
	if (*blob->hash.text && holds(store, &blob->hash))
		return NULL;
	TRY(bring_near(scratch, blob));
	start_writing(blob->path);
	return NULL;
}

static struct error *sync_blob(void *blobs, size_t index)
{
	return file_sync(((const struct blob *)blobs)[index].path);
}

struct addition {
	const struct store *store;
	struct scratch *scratch;
	struct blob *blobs;
};

/* Marks the blob as stored if an intact copy is there, and otherwise starts writing one. */
static struct error *begin_adding(void *context, size_t index)
{
	const struct addition *addition = context;
	struct blob *blob = &addition->blobs[index];
	AUTO_FREE char *place = store_place_of(addition->store, &blob->hash);
	bool intact = false;
	if (file_is_regular(place))
		TRY(blob_verify(&(struct blob){ .hash = blob->hash, .path = place }, &intact));
	if (intact) {
		blob->state = BLOB_STORED;
		return NULL;
	}
	TRY(bring_near(addition->scratch, blob));
	start_writing(blob->path);
	return NULL;
}

static struct error *folder_add(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	AUTO_VECTOR struct blobs fresh = { 0 };
	TRY(parallel_try(blobs.count, begin_adding, &(struct addition){ store, scratch, blobs.items }));
	vector_for_each(blob, &blobs)
		if (blob->state != BLOB_STORED)
			vector_push(&fresh, *blob);
	TRY(parallel_try(fresh.count, sync_blob, fresh.items));
	vector_for_each(blob, &fresh) {
		AUTO_FREE char *place = store_place_of(store, &blob->hash);
		if (rename(blob->path, place) != 0)
			return error_errno("%s", place);
	}
	return sync_shelves(store, blobs);
}

static struct error *folder_fetch(const struct store *store, struct scratch *scratch UNUSED, struct blobs blobs)
{
	vector_for_each(blob, &blobs) {
		AUTO_FREE char *place = store_place_of(store, &blob->hash);
		if (access(place, R_OK) == 0)
			blob->path = TAKE(place);
		else if (errno != ENOENT)
			return error_errno("%s", place);
	}
	return NULL;
}

static struct error *folder_missing(const struct store *store, struct hashes hashes, struct hashes *out)
{
	vector_for_each(hash, &hashes)
		if (!holds(store, hash))
			vector_push(out, *hash);
	return NULL;
}

static struct error *list_shelf(DIR *shelf, store_visitor *visit, void *context)
{
	AUTO_FREE struct store_entry *batch = xcalloc(LIST_BATCH, sizeof *batch);
	size_t count = 0;
	for (const struct dirent *file; (file = readdir(shelf));) {
		struct stat status;
		if (!sha256_parse(file->d_name, &batch[count].hash) ||
		    fstatat(dirfd(shelf), file->d_name, &status, 0) != 0)
			continue;
		batch[count].size = (uint64_t)status.st_size;
		batch[count].added = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
		if (++count == LIST_BATCH) {
			TRY(visit(context, batch, count));
			count = 0;
		}
	}
	return count ? visit(context, batch, count) : NULL;
}

static struct error *folder_list(const struct store *store, store_visitor *visit, void *context)
{
	for (const char *digit = SHELVES; *digit; digit++) {
		AUTO_FREE char *path = shelf_path(store, *digit);
		DIR *shelf = opendir(path);
		if (!shelf)
			return error_errno("listing %s", path);
		struct error *err = list_shelf(shelf, visit, context);
		closedir(shelf);
		TRY(err);
	}
	return NULL;
}

static struct error *folder_remove_blob(const struct store *store, const struct sha256 *hash)
{
	AUTO_FREE char *place = store_place_of(store, hash);
	return unlink(place) == 0 || errno == ENOENT ? NULL : error_errno("%s", place);
}

static struct error *create_shelves(const struct store *store, const char *folder)
{
	bool created = false;
	for (const char *digit = SHELVES; *digit; digit++) {
		AUTO_FREE char *shelf = shelf_path(store, *digit);
		created |= !file_is_folder(shelf);
		TRY(folder_create(shelf, 0777));
	}
	if (!created)
		return NULL;
	AUTO_FREE char *parent = path_folder(folder);
	TRY(file_sync(store->root));
	TRY(file_sync(folder));
	/* It may be somebody else's, and unreadable. */
	error_free(file_sync(parent));
	return NULL;
}

struct error *store_open_folder(const char *folder, const char *store_namespace, struct store *store)
{
	static const struct store_backend backend = {
		.add = folder_add,
		.prepare = folder_prepare,
		.fetch = folder_fetch,
		.missing = folder_missing,
		.list = folder_list,
		.remove = folder_remove_blob,
		.reads_in_place = true,
	};
	/* Recordings can hold the contents of memory. To share the store among users, create the folder yourself. */
	TRY(folder_create(folder, 0700));
	AUTO_FREE char *absolute = realpath(folder, NULL);
	if (!absolute)
		return error_errno("%s", folder);
	store->backend = &backend;
	store->root = path_join(absolute, store_namespace);
	store->scratch_home = path_join(absolute, "work");
	return create_shelves(store, absolute);
}
