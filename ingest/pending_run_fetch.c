/* pending_run_fetch.c: brings a run's files out of the store, into the folders that they had on the bot. */
#include "ingest/pending_run.h"

#include "base/file.h"
#include "base/process/parallel.h"
#include "db/files/lost_files.h"
#include "ingest/child/symbol_search.h"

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

/* A recording or a part of one, on its way to its name in the run. */
struct placement {
	const struct manifest_file *file;
	const char *from; /* The file or its pack. NULL for a folder. */
};

struct placements VECTOR_OF(struct placement);

static struct error *place_file(void *placements, size_t index)
{
	const struct placement *placement = &((struct placement *)placements)[index];
	const struct manifest_file *file = placement->file;
	AUTO_FREE char *folder = placement->from ? path_folder(file->path) : xstrdup(file->path);
	TRY(folder_create(folder, 0700));
	if (file->packed.size)
		return pack_extract(placement->from, file, file->path);
	return placement->from && symlink(placement->from, file->path) != 0 ? error_errno("%s", file->name) : NULL;
}

/* So that the resolver sees the same folders as on the bot. */
static struct error *place_recordings(struct pending_run *pending)
{
	struct manifest *manifest = pending->manifest;
	AUTO_FREE char *tree = scratch_new_path(pending->scratch);
	AUTO_VECTOR struct placements placements = { 0 };
	vector_for_each(file, &manifest->files) {
		if (!role_is_recording(file->role) && file->role != ROLE_PART)
			continue;
		vector_push(&placements, { .file = file, .from = file->path });
		file->path = arena_printf(&manifest->arena, "%s/%s", tree, file->name);
	}
	return parallel_try(placements.count, place_file, placements.items);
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

	vector_for_each(file, &manifest->files) {
		size_t number;
		if (!names_find(&hashes, file->hash.text, &number))
			continue;
		assert(number < blobs.count);
		if (blobs.items[number].state != BLOB_STORED)
			return lost_file_error(file, &blobs.items[number]);
		file->path = arena_text(&manifest->arena, blobs.items[number].path);
	}
	return only_reports ? NULL : place_recordings(pending);
}
