/* folder.c: the store as files. A file gets its name only once its content is on disk. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/names.h"
#include "base/process/parallel.h"
#include "base/text.h"
#include "store/backend.h"

enum { LIST_BATCH = 500 };

/* It gets the root's owner and mode, so that one command run by another user cannot lock the service out of it. */
static struct error *create_subfolder(const char *path, const struct stat *root)
{
	if (mkdir(path, 0777) != 0)
		return errno == EEXIST ? NULL : error_errno("creating %s", path);
	/* Only the superuser may give a folder away, and some file systems have no modes. */
	bool is_given_away UNUSED = chown(path, root->st_uid, root->st_gid) == 0;
	chmod(path, root->st_mode & ALLPERMS);
	return NULL;
}

static struct error *create_subfolders(const struct store *store, struct blobs blobs, struct names *paths)
{
	struct stat root;
	if (stat(store->root, &root) != 0)
		return error_errno("%s", store->root);
	vector_for_each(blob, &blobs) {
		AUTO_FREE char *path = store_path_of(store, layout_key(LAYOUT_COMPRESSED, &blob->hash));
		AUTO_FREE char *folder = path_folder(path);
		size_t count = paths->list.count;
		if (names_add(paths, folder) == count)
			TRY(create_subfolder(folder, &root));
	}
	return NULL;
}

static struct error *sync_path(void *paths, size_t index)
{
	return file_sync(((const char **)paths)[index]);
}

static struct error *folder_add(const struct store *store, struct blobs blobs)
{
	AUTO_VECTOR struct strings new_files = { 0 };
	AUTO_NAMES folders = { 0 };
	if (!blobs.count)
		return NULL;
	vector_for_each(blob, &blobs)
		if (blob->state != BLOB_STORED)
			vector_push(&new_files, blob->compressed_path);
	TRY(create_subfolders(store, blobs, &folders));
	TRY(parallel_try(new_files.count, sync_path, new_files.items));
	vector_for_each(blob, &blobs) {
		AUTO_FREE char *path = store_path_of(store, layout_key(LAYOUT_COMPRESSED, &blob->hash));
		if (blob->state != BLOB_STORED && rename(blob->compressed_path, path) != 0)
			return error_errno("%s", path);
	}
	/* Folders with no new file are synced too, since the process that added their files may have died before
	 * syncing. */
	names_add(&folders, store->root);
	return parallel_try(folders.list.count, sync_path, folders.list.items);
}

static struct error *folder_open(struct store_session *session, struct store_key key, int *fd)
{
	AUTO_FREE char *path = store_path_of(session->store, key);
	int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (opened < 0)
		return errno == ENOENT ? NULL : error_errno("%s", path);
	*fd = opened;
	return NULL;
}

static struct error *folder_has(struct store_session *session, struct store_key key, bool *found, uint64_t *size)
{
	AUTO_FREE char *path = store_path_of(session->store, key);
	struct stat status;
	*found = stat(path, &status) == 0 && S_ISREG(status.st_mode);
	if (*found && size)
		*size = (uint64_t)status.st_size;
	return NULL;
}

static struct error *folder_remove_file(struct store_session *session, struct store_key key)
{
	AUTO_FREE char *path = store_path_of(session->store, key);
	return unlink(path) == 0 || errno == ENOENT ? NULL : error_errno("%s", path);
}

static void listing_drop(DIR **slot)
{
	if (*slot)
		closedir(*slot);
}

/* A listing is one series of batches, so that a store of few files in many folders takes few calls of `visit`. */
struct lister {
	store_visitor *visit;
	void *context;
	VECTOR(struct store_entry) batch;
};

static struct error *visit_batch(struct lister *lister)
{
	size_t count = lister->batch.count;
	lister->batch.count = 0;
	return count ? lister->visit(lister->context, lister->batch.items, count) : NULL;
}

static struct error *list_subfolder(const struct store *store, const char *folder, struct lister *lister)
{
	AUTO_FREE char *path = path_join(store->root, folder);
	__attribute__((cleanup(listing_drop))) DIR *listing = opendir(path);
	if (!listing)
		return errno == ENOENT ? NULL : error_errno("listing %s", path);
	for (const struct dirent *file; (file = readdir(listing));) {
		AUTO_FREE char *key = path_join(folder, file->d_name);
		struct store_entry entry;
		struct stat status;
		if (!layout_parse_key(key, &entry.hash) || fstatat(dirfd(listing), file->d_name, &status, 0) != 0)
			continue;
		entry.size = (uint64_t)status.st_size;
		entry.added = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
		vector_push(&lister->batch, entry);
		if (lister->batch.count == LIST_BATCH)
			TRY(visit_batch(lister));
	}
	return NULL;
}

/* By their names and not by a listing of the root, since the conversion may create a folder at any moment. */
static struct error *list_subfolders(const struct store *store, struct lister *lister)
{
	for (size_t i = 0; i < PLAIN_FOLDER_COUNT; i++)
		TRY(list_subfolder(store, layout_folder(LAYOUT_PLAIN, i).text, lister));
	for (size_t i = 0; i < COMPRESSED_FOLDER_COUNT; i++)
		TRY(list_subfolder(store, layout_folder(LAYOUT_COMPRESSED, i).text, lister));
	return NULL;
}

static struct error *folder_list(const struct store *store, const char *folder, store_visitor *visit, void *context)
{
	struct lister lister = { .visit = visit, .context = context };
	struct error *err = *folder ? list_subfolder(store, folder, &lister) : list_subfolders(store, &lister);
	err = err ?: visit_batch(&lister);
	vector_clear(&lister.batch);
	return err;
}

static struct error *create_root(const struct store *store, const char *folder)
{
	if (file_is_folder(store->root))
		return NULL;
	AUTO_FREE char *parent = path_folder(folder);
	TRY(folder_create(store->root, 0777));
	TRY(file_sync(folder));
	/* The parent may be somebody else's, and unreadable. */
	error_free(file_sync(parent));
	return NULL;
}

struct error *store_open_folder(const char *folder, const char *store_namespace, struct store *store)
{
	static const struct store_backend backend = {
		.add = folder_add,
		.open = folder_open,
		.has = folder_has,
		.remove = folder_remove_file,
		.list = folder_list,
		.is_local = true,
	};
	/* Recordings can hold the contents of memory. To share the store among users, create the folder yourself. */
	TRY(folder_create(folder, 0700));
	AUTO_FREE char *absolute = realpath(folder, NULL);
	if (!absolute)
		return error_errno("%s", folder);
	store->backend = &backend;
	store->root = path_join(absolute, store_namespace);
	store->scratch_home = path_join(absolute, "work");
	return create_root(store, absolute);
}
