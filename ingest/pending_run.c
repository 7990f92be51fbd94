#include "ingest/pending_run.h"

#include "base/process/parallel.h"
#include "db/files/released_files.h"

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
	vector_for_each(file, &pending->files) {
		blob_clear(&file->blob);
		pack_free(file->pack);
	}
	vector_clear(&pending->files);
	vector_clear(&pending->wants);
	vector_clear(&pending->offered);
	names_clear(&pending->new_ids);
	names_clear(&pending->warnings);
	free(pending);
}

struct pending_file *pending_file(struct pending_run *pending, const char *path)
{
	size_t number = names_add(&pending->paths, path);
	if (number == pending->files.count)
		vector_add(&pending->files)->blob.path = xstrdup(path);
	return &pending->files.items[number];
}

/* It has no path, so it is listed under a name that no file has. */
static struct pending_file *file_of_pack(struct pending_run *pending, const struct pack *pack)
{
	AUTO_FREE char *name = xasprintf("/dev/null/%p", (const void *)pack);
	size_t number = names_add(&pending->paths, name);
	return number == pending->files.count ? vector_add(&pending->files) : &pending->files.items[number];
}

void pending_run_list_files(struct pending_run *pending)
{
	AUTO_VECTOR struct packs packs = { 0 };
	packs_plan(pending->manifest, &packs);
	vector_for_each(pack, &packs)
		file_of_pack(pending, *pack)->pack = *pack;
	vector_for_each(file, &pending->manifest->files)
		if (role_has_content(file->role) && !*file->hash.text && !file->pack)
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

struct pack_preparation {
	const struct pending_run *pending;
	VECTOR(struct pending_file *) files;
};

static struct error *prepare_pack(void *context, size_t index)
{
	const struct pack_preparation *preparation = context;
	const struct pending_run *pending = preparation->pending;
	struct pending_file *file = preparation->files.items[index];
	AUTO_BUFFER content = { 0 };
	TRY(pack_write(file->pack, &content));
	file->blob.hash = sha256_of(buffer_bytes(&content));
	return pending->store
		       ? store_prepare_content(pending->store, pending->scratch, buffer_bytes(&content), &file->blob)
		       : NULL;
}

static struct error *prepare_packs(const struct pending_run *pending, struct pending_files files)
{
	struct pack_preparation preparation = { .pending = pending };
	vector_for_each(file, &files)
		if (file->pack && !*file->blob.hash.text)
			vector_push(&preparation.files, file);
	struct error *err = parallel_try(preparation.files.count, prepare_pack, &preparation);
	vector_clear(&preparation.files);
	return err;
}

struct error *pending_run_prepare_files(const struct pending_run *pending, struct pending_files files)
{
	TRY(prepare_packs(pending, files));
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
	vector_for_each(file, &pending->manifest->files) {
		if (!role_has_content(file->role) || *file->hash.text)
			continue;
		file->hash =
			(file->pack ? file_of_pack(pending, file->pack) : pending_file(pending, file->path))->blob.hash;
		if (file->pack) {
			const struct pack_member *member = &file->pack->members.items[file->member];
			file->packed = (struct packed_place){ .offset = (uint32_t)member->offset,
							      .size = (uint32_t)member->file.stamp.size };
		}
	}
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
