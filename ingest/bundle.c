#include "ingest/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "ingest/child/unpack.h"

#define MANIFEST_NAME "manifest.json"

enum { LARGEST_MANIFEST = 64 << 20, PIECE = 256 << 10 };

static struct error *write_failure(struct archive *tar)
{
	return error_new(ERR_SYSTEM, "packing the upload: %s", archive_error_string(tar) ?: "failed");
}

static struct error *begin_entry(struct archive *tar, const char *name, uint64_t size)
{
	struct archive_entry *entry = allocated(archive_entry_new());
	archive_entry_set_pathname(entry, name);
	archive_entry_set_size(entry, (la_int64_t)size);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	int status = archive_write_header(tar, entry);
	archive_entry_free(entry);
	return status == ARCHIVE_OK ? NULL : write_failure(tar);
}

static struct error *add_blob(struct archive *tar, const struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	AUTO_FREE char *name = xasprintf("files/%s", blob->hash.text);
	AUTO_FREE uint8_t *piece = xmalloc(PIECE);
	uint64_t size;
	TRY(file_open_regular(blob->path, &fd, &size));
	TRY(begin_entry(tar, name, size));
	for (ssize_t got; (got = read(fd, piece, PIECE)) != 0;) {
		if (got < 0)
			return error_errno("reading %s", blob->path);
		if (archive_write_data(tar, piece, (size_t)got) < 0)
			return write_failure(tar);
	}
	return blob_check_unchanged(blob);
}

static struct error *write_entries(struct archive *tar, const struct pending_run *pending, struct hashes wanted,
				   const char *path)
{
	AUTO_JSON manifest = manifest_json(pending->manifest);
	AUTO_BUFFER text = { 0 };
	AUTO_NAMES lacking = { 0 };
	AUTO_NAMES sent = { 0 };
	json_write(manifest, &text);
	if (archive_write_add_filter_zstd(tar) != ARCHIVE_OK ||
	    archive_write_set_format_pax_restricted(tar) != ARCHIVE_OK ||
	    archive_write_set_filter_option(tar, "zstd", "compression-level", "1") != ARCHIVE_OK ||
	    archive_write_open_filename(tar, path) != ARCHIVE_OK)
		return write_failure(tar);
	TRY(begin_entry(tar, MANIFEST_NAME, text.size));
	if (archive_write_data(tar, text.data, text.size) < 0)
		return write_failure(tar);
	vector_for_each(hash, &wanted)
		names_add(&lacking, hash->text);
	vector_for_each(file, &pending->files) {
		const struct blob *blob = &file->blob;
		size_t count = sent.list.count;
		if (names_find(&lacking, blob->hash.text, NULL) && names_add(&sent, blob->hash.text) == count)
			TRY(add_blob(tar, blob));
		log_progress("packed %zu of %zu files", count, wanted.count);
	}
	return archive_write_close(tar) == ARCHIVE_OK ? NULL : write_failure(tar);
}

struct error *bundle_write(const struct pending_run *pending, struct hashes wanted, const char *path)
{
	struct archive *tar = allocated(archive_write_new());
	struct error *err = write_entries(tar, pending, wanted, path);
	archive_write_free(tar);
	return err;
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
