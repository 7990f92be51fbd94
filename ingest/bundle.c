#include "ingest/bundle.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "ingest/child/unpack.h"
#include "ingest/tar_writer.h"

#define MANIFEST_NAME "manifest.json"

enum { LARGEST_MANIFEST = 64 << 20 };

static struct error *add_file(struct tar_writer *tar, const struct pending_file *file)
{
	AUTO_FREE char *name = xasprintf("files/%s", file->blob.hash.text);
	AUTO_BUFFER content = { 0 };
	if (!file->pack)
		return tar_writer_add_file(tar, name, &file->blob);
	return pack_write(file->pack, &content) ?: tar_writer_add_bytes(tar, name, buffer_bytes(&content));
}

struct error *bundle_write(const struct pending_run *pending, struct hashes wanted, const char *path)
{
	SCOPED(tar_writer) tar = NULL;
	AUTO_JSON manifest = manifest_json(pending->manifest);
	AUTO_BUFFER text = { 0 };
	AUTO_NAMES lacking = { 0 };
	AUTO_NAMES sent = { 0 };
	json_write(manifest, &text);
	TRY(tar_writer_to_file(path, &tar));
	TRY(tar_writer_add_bytes(tar, MANIFEST_NAME, buffer_bytes(&text)));
	vector_for_each(hash, &wanted)
		names_add(&lacking, hash->text);
	vector_for_each(file, &pending->files) {
		const char *hash = file->blob.hash.text;
		size_t count = sent.list.count;
		if (names_find(&lacking, hash, NULL) && names_add(&sent, hash) == count)
			TRY(add_file(tar, file));
		log_progress("packed %zu of %zu files", count, wanted.count);
	}
	return tar_writer_finish(tar);
}

static struct error *read_manifest(const char *folder, struct manifest **out)
{
	AUTO_FREE char *path = path_join(folder, MANIFEST_NAME);
	AUTO_BUFFER text = { 0 };
	AUTO_JSON json = NULL;
	if (!file_is_regular(path))
		return error_new(ERR_INPUT, "the upload has none");
	TRY(file_read(path, LARGEST_MANIFEST, &text));
	TRY(json_parse(buffer_bytes(&text), &json));
	return manifest_parse(json, out);
}

struct error *bundle_open(const struct store *store, struct db *db, const char *path, struct pending_run **out)
{
	SCOPED(pending_run) pending = NULL;
	TRY(pending_run_new(store, db, NULL, &pending));
	AUTO_FREE char *folder = scratch_new_path(pending->scratch);
	struct unpacked unpacked = { 0 };
	struct error *err = unpack_files(path, folder, &unpacked);
	names_clear(&unpacked.left_out);
	TRY(err);
	TRY(error_wrap(read_manifest(folder, &pending->manifest), MANIFEST_NAME));
	vector_for_each(file, &pending->manifest->files) {
		AUTO_FREE char *sent = xasprintf("%s/files/%s", folder, file->hash.text);
		if (!file_is_regular(sent))
			continue;
		pending_file(pending, sent);
		if (!file->packed.size)
			file->path = arena_text(&pending->manifest->arena, sent);
	}
	TRY(pending_run_prepare_files(pending, pending->files));
	vector_for_each(sent, &pending->paths.list)
		if (!text_equal(path_name(*sent), pending_file(pending, *sent)->blob.hash.text))
			return error_new(ERR_INPUT, "files/%s: the content does not have that hash", path_name(*sent));
	/* The bot's clock may be wrong, so the time of arrival is the server's. */
	pending->manifest->time = clock_now();
	*out = TAKE(pending);
	return NULL;
}
