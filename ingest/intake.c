#include "ingest/intake.h"

#include "base/file.h"
#include "base/log.h"
#include "base/parallel.h"
#include "resolver/resolve.h"

struct error *intake_new(const struct store *store, struct db *db, struct manifest *manifest, struct intake **out)
{
	SCOPED(intake) intake = NEW(struct intake);
	*intake = (struct intake){ store, db, .manifest = manifest };
	const char *temporary = getenv("TMPDIR");
	TRY(store ? store_scratch(store, &intake->scratch)
		  : scratch_create(temporary && *temporary ? temporary : "/var/tmp", &intake->scratch));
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
	blobs_clear(&intake->blobs);
	vector_clear(&intake->facts);
	vector_clear(&intake->wants);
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

struct error *intake_fetch(struct intake *intake, bool only_reports)
{
	struct manifest *manifest = intake->manifest;
	AUTO_NAMES hashes = { 0 };
	AUTO_BLOBS blobs = { 0 };
	vector_for_each(file, &manifest->files)
		if (role_has_content(file->role) && (!only_reports || file->role == ROLE_REPORT) &&
		    names_add(&hashes, file->hash.text) == blobs.count)
			vector_push(&blobs, { file->hash });
	TRY(store_fetch(intake->store, intake->scratch, blobs));

	AUTO_FREE char *tree = scratch_new_path(intake->scratch);
	vector_for_each(file, &manifest->files) {
		size_t number;
		if (names_find(&hashes, file->hash.text, &number)) {
			if (!blobs.items[number].path)
				return error_new(ERR_SYSTEM,
						 "%s is not in the store: do all workers use the same --store?",
						 file->name);
			file->path = arena_text(&manifest->arena, blobs.items[number].path);
			number = intake_blob(intake, file->path);
			intake->blobs.items[number].hash = file->hash;
		}
		if (!only_reports && (role_is_recording(file->role) || file->role == ROLE_PART))
			TRY(lay_out(manifest, tree, file));
	}
	return NULL;
}

size_t intake_blob(struct intake *intake, const char *path)
{
	size_t number = names_add(&intake->paths, path);
	if (number == intake->blobs.count) {
		vector_add(&intake->blobs)->path = xstrdup(path);
		vector_add(&intake->facts);
	}
	return number;
}

void intake_list_blobs(struct intake *intake)
{
	vector_for_each(file, &intake->manifest->files)
		if (role_has_content(file->role) && !*file->hash.text)
			intake_blob(intake, file->path);
}

struct preparing {
	const struct intake *intake;
	struct blobs blobs;
	bool likely_new;
};

static struct error *prepare_blob(void *context, size_t index)
{
	struct preparing *preparing = context;
	const struct intake *intake = preparing->intake;
	struct blob *blob = &preparing->blobs.items[index];
	if (*blob->hash.text)
		return NULL;
	/* What is likely new is copied first, so that the disk works while it is hashed. */
	if (!preparing->likely_new)
		TRY(blob_hash(blob));
	if (intake->store)
		TRY(store_prepare(intake->store, intake->scratch, blob));
	return preparing->likely_new ? blob_hash(blob) : NULL;
}

struct error *intake_prepare_blobs(const struct intake *intake, struct blobs blobs, bool likely_new)
{
	return parallel_try(blobs.count, prepare_blob, &(struct preparing){ intake, blobs, likely_new });
}

struct error *intake_hash(struct intake *intake)
{
	intake_list_blobs(intake);
	TRY(intake_prepare_blobs(intake, intake->blobs, false));
	vector_for_each(file, &intake->manifest->files) {
		size_t number;
		if (role_has_content(file->role) && !*file->hash.text &&
		    names_find(&intake->paths, file->path, &number))
			file->hash = intake->blobs.items[number].hash;
	}
	return NULL;
}
