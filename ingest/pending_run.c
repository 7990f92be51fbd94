#include "ingest/pending_run.h"

#include "base/file.h"
#include "base/process/parallel.h"
#include "db/files/lost_files.h"
#include "db/files/released_files.h"
#include "ingest/child/symbol_search.h"

struct error *pending_run_new(const struct store *store, struct db *db, struct manifest *manifest,
			      struct pending_run **out)
{
	SCOPED(pending_run) pending = NEW(struct pending_run);
	*pending = (struct pending_run){ .store = store, .db = db, .manifest = manifest };
	TRY(store ? store_scratch(store, &pending->scratch) : scratch_create_temporary(&pending->scratch));
	*out = TAKE(pending);
	return NULL;
}

void pending_run_free(struct pending_run *pending)
{
	if (!pending)
		return;
	report_child_free(pending->report_child);
	scratch_free(pending->scratch);
	manifest_free(pending->manifest);
	vector_clear(&pending->search.folders);
	names_clear(&pending->paths);
	vector_for_each(file, &pending->files)
		blob_clear(&file->blob);
	vector_clear(&pending->files);
	vector_clear(&pending->wants);
	vector_clear(&pending->offered);
	names_clear(&pending->new_ids);
	names_clear(&pending->warnings);
	free(pending);
}

/* Links the file into `tree` under its name in the run, so that the resolver sees the same folders as on the bot. */
static struct error *link_under_own_name(struct manifest *manifest, const char *tree, struct manifest_file *file)
{
	const char *link_path = arena_printf(&manifest->arena, "%s/%s", tree, file->name);
	AUTO_FREE char *folder = file->path ? path_folder(link_path) : xstrdup(link_path);
	TRY(folder_create(folder, 0700));
	if (file->path && symlink(file->path, link_path) != 0)
		return error_errno("%s", file->name);
	file->path = link_path;
	return NULL;
}

struct error *pending_run_add_stored(struct pending_run *pending, struct blobs blobs)
{
	AUTO_VECTOR struct hashes lost = { 0 };
	TRY(store_fetch(pending->store, pending->scratch, blobs));
	vector_for_each(blob, &blobs) {
		if (blob->state != BLOB_STORED) {
			vector_push(&lost, blob->hash);
			continue;
		}
		struct pending_file *file = pending_file(pending, blob->path);
		file->blob.hash = blob->hash;
		file->blob.state = BLOB_STORED;
	}
	return lost_files_note(pending->db, lost);
}

static struct error *lost_file_error(const struct manifest_file *file, const struct blob *blob)
{
	const char *name = file->role == ROLE_SYMBOLS ? symbol_search_path(file->name) : file->name;
	if (blob->state == BLOB_DAMAGED)
		return error_new(ERR_SYSTEM, "the store's copy of %s is damaged: send it again, or see `db check`",
				 name);
	return error_new(
		ERR_SYSTEM,
		"%s is not in the store: do all workers use the same --store? If so, send it again, or see `db check`",
		name);
}

struct error *pending_run_fetch(struct pending_run *pending, bool only_reports)
{
	struct manifest *manifest = pending->manifest;
	AUTO_NAMES hashes = { 0 };
	AUTO_BLOBS blobs = { 0 };
	vector_for_each(file, &manifest->files)
		if (role_has_content(file->role) && !file->path && (!only_reports || file->role == ROLE_REPORT) &&
		    names_add(&hashes, file->hash.text) == blobs.count)
			vector_push(&blobs, { .hash = file->hash });
	TRY(pending_run_add_stored(pending, blobs));

	AUTO_FREE char *tree = scratch_new_path(pending->scratch);
	vector_for_each(file, &manifest->files) {
		size_t number;
		if (names_find(&hashes, file->hash.text, &number)) {
			assert(number < blobs.count);
			if (blobs.items[number].state != BLOB_STORED)
				return lost_file_error(file, &blobs.items[number]);
			file->path = arena_text(&manifest->arena, blobs.items[number].path);
		}
		if (!only_reports && (role_is_recording(file->role) || file->role == ROLE_PART))
			TRY(link_under_own_name(manifest, tree, file));
	}
	return NULL;
}

struct pending_file *pending_file(struct pending_run *pending, const char *path)
{
	size_t number = names_add(&pending->paths, path);
	if (number == pending->files.count)
		vector_add(&pending->files)->blob.path = xstrdup(path);
	return &pending->files.items[number];
}

void pending_run_list_files(struct pending_run *pending)
{
	vector_for_each(file, &pending->manifest->files)
		if (role_has_content(file->role) && !*file->hash.text)
			pending_file(pending, file->path);
}

/* The vector is the caller's, but the blobs' paths still belong to the files. */
static struct blobs borrow_blobs(struct pending_files files)
{
	struct blobs blobs = { 0 };
	vector_for_each(file, &files)
		vector_push(&blobs, file->blob);
	return blobs;
}

static struct error *hash_blob(void *blobs, size_t index)
{
	struct blob *blob = &((struct blob *)blobs)[index];
	return *blob->hash.text ? NULL : blob_hash(blob);
}

struct error *pending_run_prepare_files(const struct pending_run *pending, struct pending_files files)
{
	AUTO_VECTOR struct blobs blobs = borrow_blobs(files);
	struct error *err = pending->store ? store_prepare(pending->store, pending->scratch, blobs)
					   : parallel_try(blobs.count, hash_blob, blobs.items);
	for (size_t i = 0; i < blobs.count; i++)
		files.items[i].blob = blobs.items[i];
	return err;
}

struct error *pending_run_hash(struct pending_run *pending)
{
	pending_run_list_files(pending);
	TRY(pending_run_prepare_files(pending, pending->files));
	vector_for_each(file, &pending->manifest->files)
		if (role_has_content(file->role) && !*file->hash.text)
			file->hash = pending_file(pending, file->path)->blob.hash;
	return NULL;
}

struct error *pending_run_store(struct pending_run *pending)
{
	AUTO_VECTOR struct hashes local = { 0 };
	pending_run_hashes(pending, BLOB_LOCAL, &local);
	if (local.count)
		TRY(released_files_announce(db_settings_of(pending->db), local, &pending->announcement));
	AUTO_VECTOR struct blobs blobs = borrow_blobs(pending->files);
	return store_add(pending->store, pending->scratch, blobs);
}

void pending_run_hashes(const struct pending_run *pending, enum blob_state state, struct hashes *out)
{
	vector_for_each(file, &pending->files)
		if (file->blob.state == state)
			vector_push(out, file->blob.hash);
}
