#include "ingest/tar_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/file.h"
#include "base/process/interrupt.h"

enum { PIECE_BYTES = 256 << 10 };

struct tar_writer {
	struct archive *archive;
	struct buffer piece;
};

static struct error *check(const struct tar_writer *tar, bool succeeded)
{
	return succeeded ? NULL
			 : error_new(ERR_SYSTEM, "packing the run's files: %s",
				     archive_error_string(tar->archive) ?: "failed");
}

/* GNU's format takes a name of any length as it is, whatever the locale. */
static struct tar_writer *tar_writer_new(void)
{
	struct tar_writer *tar = NEW(struct tar_writer);
	tar->archive = allocated(archive_write_new());
	archive_write_set_format_gnutar(tar->archive);
	return tar;
}

struct error *tar_writer_to_file(const char *path, struct tar_writer **out)
{
	SCOPED(tar_writer) tar = tar_writer_new();
	struct archive *archive = tar->archive;
	TRY(check(tar,
		  archive_write_add_filter_zstd(archive) == ARCHIVE_OK &&
			  archive_write_set_filter_option(archive, "zstd", "compression-level", "1") == ARCHIVE_OK &&
			  archive_write_open_filename(archive, path) == ARCHIVE_OK));
	*out = TAKE(tar);
	return NULL;
}

static la_ssize_t append(struct archive *archive UNUSED, void *buffer, const void *data, size_t size)
{
	buffer_add(buffer, data, size);
	return (la_ssize_t)size;
}

struct error *tar_writer_to_buffer(struct buffer *archive, struct tar_writer **out)
{
	SCOPED(tar_writer) tar = tar_writer_new();
	TRY(check(tar, archive_write_set_bytes_per_block(tar->archive, 0) == ARCHIVE_OK &&
			       archive_write_open(tar->archive, archive, NULL, append, NULL) == ARCHIVE_OK));
	*out = TAKE(tar);
	return NULL;
}

void tar_writer_free(struct tar_writer *tar)
{
	if (!tar)
		return;
	archive_write_free(tar->archive);
	buffer_clear(&tar->piece);
	free(tar);
}

static struct error *begin_entry(struct tar_writer *tar, const char *name, uint64_t size)
{
	struct archive_entry *entry = allocated(archive_entry_new());
	archive_entry_set_pathname(entry, name);
	archive_entry_set_size(entry, (la_int64_t)size);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	int status = archive_write_header(tar->archive, entry);
	archive_entry_free(entry);
	return check(tar, status == ARCHIVE_OK);
}

static struct error *write_content(struct tar_writer *tar, struct bytes content)
{
	return check(tar, archive_write_data(tar->archive, content.data, content.size) == (la_ssize_t)content.size);
}

struct error *tar_writer_add_bytes(struct tar_writer *tar, const char *name, struct bytes content)
{
	return begin_entry(tar, name, content.size) ?: write_content(tar, content);
}

struct error *tar_writer_add_file(struct tar_writer *tar, const char *name, const struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	uint64_t size = blob->stamp.size;
	TRY(file_open_regular(blob->path, &fd, NULL));
	TRY(begin_entry(tar, name, size));
	for (uint64_t at = 0; at < size; at += tar->piece.size) {
		tar->piece.size = 0;
		TRY(interrupt_check());
		TRY(error_about(file_read_range(fd, at, (size_t)MIN(size - at, PIECE_BYTES), &tar->piece), blob->path));
		if (!tar->piece.size)
			return error_new(ERR_CONFLICT, "%s changed while it was being read", blob->path);
		TRY(write_content(tar, buffer_bytes(&tar->piece)));
	}
	return blob_check_unchanged(blob);
}

struct error *tar_writer_finish(struct tar_writer *tar)
{
	return check(tar, archive_write_close(tar->archive) == ARCHIVE_OK);
}
