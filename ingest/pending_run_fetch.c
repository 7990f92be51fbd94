/* pending_run_fetch.c: brings a run's files out of the store, into the folders that they had on the bot. */
#include "ingest/pending_run.h"

#include "base/file.h"
#include "base/process/parallel.h"
#include "db/files/lost_files.h"
#include "ingest/child/symbol_search.h"

static struct error *add_fetched(struct pending_run *pending, struct blobs blobs)
{
	AUTO_VECTOR struct hashes lost = { 0 };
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

struct error *pending_run_add_stored(struct pending_run *pending, struct blobs blobs)
{
	return store_fetch(pending->store, pending->scratch, blobs) ?: add_fetched(pending, blobs);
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

/* Each stored file that is wanted, with the manifest's entries for it. */
struct fetching {
	const struct pending_run *pending;
	struct names hashes;
	struct blobs blobs;
	VECTOR(struct entries VECTOR_OF(struct manifest_file *)) entries; /* By blob. */
};

static void fetching_clear(struct fetching *fetching)
{
	names_clear(&fetching->hashes);
	blobs_clear(&fetching->blobs);
	vector_for_each(entries, &fetching->entries)
		vector_clear(entries);
	vector_clear(&fetching->entries);
}

#define AUTO_FETCHING __attribute__((cleanup(fetching_clear))) struct fetching

static void want_file(struct fetching *fetching, struct manifest_file *file)
{
	size_t number = names_add(&fetching->hashes, file->hash.text);
	if (number == fetching->entries.count) {
		vector_push(&fetching->blobs, { .hash = file->hash });
		vector_add(&fetching->entries);
	}
	assert(number < fetching->entries.count);
	vector_push(&fetching->entries.items[number], file);
}

static struct error *check_fetched(struct pending_run *pending, const struct fetching *fetching)
{
	TRY(add_fetched(pending, fetching->blobs));
	for (size_t i = 0; i < fetching->entries.count; i++)
		if (fetching->blobs.items[i].state != BLOB_STORED)
			return lost_file_error(fetching->entries.items[i].items[0], &fetching->blobs.items[i]);
	return NULL;
}

static struct error *create_folder_of(const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	return folder_create(folder, 0700);
}

/* A file that has its place in the run's folders is linked there. Any other is used where it was expanded. */
static struct error *place_file(struct manifest *manifest, struct manifest_file *file, const char *expanded)
{
	if (!file->path) {
		file->path = arena_text(&manifest->arena, expanded);
		return NULL;
	}
	TRY(create_folder_of(file->path));
	return symlink(expanded, file->path) == 0 ? NULL : error_errno("%s", file->name);
}

/* The pack is removed at once, so that the run takes its room on the disk only once. */
static struct error *unpack_pack(void *context, size_t index)
{
	const struct fetching *packs = context;
	struct blob *pack = &packs->blobs.items[index];
	TRY(store_fetch(packs->pending->store, packs->pending->scratch, (struct blobs){ .items = pack, .count = 1 }));
	if (pack->state != BLOB_STORED)
		return NULL;
	vector_for_each(file, &packs->entries.items[index])
		TRY(create_folder_of((*file)->path) ?: pack_extract(pack->path, *file));
	unlink(pack->path);
	return NULL;
}

struct error *pending_run_fetch(struct pending_run *pending, bool only_reports)
{
	struct manifest *manifest = pending->manifest;
	AUTO_FETCHING files = { .pending = pending };
	AUTO_FETCHING packs = { .pending = pending };
	AUTO_FREE char *tree = scratch_new_path(pending->scratch);
	vector_for_each(file, &manifest->files) {
		if (file->path || (only_reports && file->role != ROLE_REPORT))
			continue;
		/* The resolver sees the same folders as on the bot. */
		if (role_is_recording(file->role) || file->role == ROLE_PART)
			file->path = arena_printf(&manifest->arena, "%s/%s", tree, file->name);
		if (file->role == ROLE_RECORDING_FOLDER)
			TRY(folder_create(file->path, 0700));
		if (role_has_content(file->role))
			want_file(file->packed.size ? &packs : &files, file);
	}
	TRY(store_fetch(pending->store, pending->scratch, files.blobs));
	TRY(parallel_try(packs.blobs.count, unpack_pack, &packs));
	SCOPED(error) lost_file = check_fetched(pending, &files);
	SCOPED(error) lost_pack = check_fetched(pending, &packs);
	if (lost_file || lost_pack)
		return lost_file ? TAKE(lost_file) : TAKE(lost_pack);
	for (size_t i = 0; i < files.entries.count; i++)
		vector_for_each(file, &files.entries.items[i])
			TRY(place_file(manifest, *file, files.blobs.items[i].path));
	return NULL;
}
