#include "ingest/pending_run.h"

#include "base/file.h"
#include "base/process/parallel.h"
#include "db/files/lost_files.h"
#include "ingest/child/symbol_search.h"

struct error *intake_new(const struct store *store, struct db *db, struct manifest *manifest, struct intake **out)
{
	SCOPED(intake) intake = NEW(struct intake);
	*intake = (struct intake){ store, db, .manifest = manifest };
	TRY(store ? store_scratch(store, &intake->scratch) : scratch_create_temporary(&intake->scratch));
	*out = TAKE(intake);
	return NULL;
}

void intake_free(struct intake *intake)
{
	if (!intake)
		return;
	reading_free(intake->reading);
	scratch_free(intake->scratch);
	manifest_free(intake->manifest);
	vector_clear(&intake->search.folders);
	names_clear(&intake->paths);
	vector_for_each(file, &intake->files)
		free(file->blob.path);
	vector_clear(&intake->files);
	vector_clear(&intake->wants);
	vector_clear(&intake->offered);
	names_clear(&intake->new_ids);
	names_clear(&intake->warnings);
	free(intake);
}

/* Links under the run's own names, so that the resolver sees the same folders as on the bot. */
static struct error *lay_out(struct manifest *manifest, const char *tree, struct manifest_file *file)
{
	const char *place = arena_printf(&manifest->arena, "%s/%s", tree, file->name);
	AUTO_FREE char *folder = file->path ? path_folder(place) : xstrdup(place);
	TRY(folder_create(folder, 0700));
	if (file->path && symlink(file->path, place) != 0)
		return error_errno("%s", file->name);
	file->path = place;
	return NULL;
}

struct error *intake_add_stored(struct intake *intake, struct blobs blobs)
{
	AUTO_VECTOR struct hashes lost = { 0 };
	TRY(store_fetch(intake->store, intake->scratch, blobs));
	vector_for_each(blob, &blobs) {
		if (blob->state != BLOB_STORED) {
			vector_push(&lost, blob->hash);
			continue;
		}
		struct intake_file *file = intake_file(intake, blob->path);
		file->blob.hash = blob->hash;
		file->blob.state = BLOB_STORED;
	}
	return lost_files_note(intake->db, lost);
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

struct error *intake_fetch(struct intake *intake, bool only_reports)
{
	struct manifest *manifest = intake->manifest;
	AUTO_NAMES hashes = { 0 };
	AUTO_BLOBS blobs = { 0 };
	vector_for_each(file, &manifest->files)
		if (role_has_content(file->role) && (!only_reports || file->role == ROLE_REPORT) &&
		    names_add(&hashes, file->hash.text) == blobs.count)
			vector_push(&blobs, { .hash = file->hash });
	TRY(intake_add_stored(intake, blobs));

	AUTO_FREE char *tree = scratch_new_path(intake->scratch);
	vector_for_each(file, &manifest->files) {
		size_t number;
		if (names_find(&hashes, file->hash.text, &number)) {
			if (blobs.items[number].state != BLOB_STORED)
				return lost_file_error(file, &blobs.items[number]);
			file->path = arena_text(&manifest->arena, blobs.items[number].path);
		}
		if (!only_reports && (role_is_recording(file->role) || file->role == ROLE_PART))
			TRY(lay_out(manifest, tree, file));
	}
	return NULL;
}

struct intake_file *intake_file(struct intake *intake, const char *path)
{
	size_t number = names_add(&intake->paths, path);
	if (number == intake->files.count)
		vector_add(&intake->files)->blob.path = xstrdup(path);
	return &intake->files.items[number];
}

void intake_list_files(struct intake *intake)
{
	vector_for_each(file, &intake->manifest->files)
		if (role_has_content(file->role) && !*file->hash.text)
			intake_file(intake, file->path);
}

struct preparing {
	const struct intake *intake;
	struct intake_files files;
	bool likely_new;
};

static struct error *prepare_file(void *context, size_t index)
{
	struct preparing *preparing = context;
	const struct intake *intake = preparing->intake;
	struct blob *blob = &preparing->files.items[index].blob;
	if (*blob->hash.text)
		return NULL;
	/* What is likely new is copied first, so that the disk works while it is hashed. */
	if (!preparing->likely_new)
		TRY(blob_hash(blob));
	if (intake->store)
		TRY(store_prepare(intake->store, intake->scratch, blob));
	return preparing->likely_new ? blob_hash(blob) : NULL;
}

struct error *intake_prepare_files(const struct intake *intake, struct intake_files files, bool likely_new)
{
	return parallel_try(files.count, prepare_file, &(struct preparing){ intake, files, likely_new });
}

struct error *intake_hash(struct intake *intake)
{
	intake_list_files(intake);
	TRY(intake_prepare_files(intake, intake->files, false));
	vector_for_each(file, &intake->manifest->files)
		if (role_has_content(file->role) && !*file->hash.text)
			file->hash = intake_file(intake, file->path)->blob.hash;
	return NULL;
}

struct error *intake_store(const struct intake *intake)
{
	AUTO_VECTOR struct blobs borrowed = { 0 };
	vector_for_each(file, &intake->files)
		vector_push(&borrowed, file->blob);
	return store_add(intake->store, intake->scratch, &borrowed);
}

void intake_hashes(const struct intake *intake, enum blob_state state, struct hashes *out)
{
	vector_for_each(file, &intake->files)
		if (file->blob.state == state)
			vector_push(out, file->blob.hash);
}
