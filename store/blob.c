#include "store/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/process/interrupt.h"

enum { PIECE = 128 * 1024, COPY_STEP = 16 << 20 };

struct blobs blobs_of_hashes(struct hashes hashes)
{
	struct blobs blobs = { 0 };
	vector_for_each(hash, &hashes)
		vector_push(&blobs, { .hash = *hash });
	return blobs;
}

void blobs_add(struct blobs *blobs, const struct blob *blob)
{
	struct blob *copy = vector_add(blobs);
	*copy = *blob;
	copy->path = xstrdup(blob->path);
	copy->compressed_path = xstrdup(blob->compressed_path);
}

void blob_clear(struct blob *blob)
{
	free(TAKE(blob->path));
	free(TAKE(blob->compressed_path));
}

void blobs_clear(struct blobs *blobs)
{
	vector_for_each(blob, blobs)
		blob_clear(blob);
	vector_clear(blobs);
}

static struct file_stamp stamp_of(const struct stat *status)
{
	return (struct file_stamp){ .inode = status->st_ino,
				    .size = (uint64_t)status->st_size,
				    .changed_seconds = status->st_ctim.tv_sec,
				    .changed_nanoseconds = status->st_ctim.tv_nsec };
}

struct error *blob_stamp(struct blob *blob)
{
	struct stat status;
	if (stat(blob->path, &status) != 0)
		return error_errno("%s", blob->path);
	blob->stamp = stamp_of(&status);
	return NULL;
}

struct error *blob_check_unchanged(const struct blob *blob)
{
	struct blob now = { .path = blob->path };
	TRY(blob_stamp(&now));
	if (memcmp(&now.stamp, &blob->stamp, sizeof now.stamp) != 0)
		return error_new(ERR_CONFLICT, "%s changed while it was being read", blob->path);
	return NULL;
}

/* Passes the rest of the file to the hasher if there is one, and else to `copy`. */
static struct error *read_rest(int fd, const char *path, struct hasher *hasher, int copy)
{
	AUTO_FREE uint8_t *piece = xmalloc(PIECE);
	for (;;) {
		TRY(interrupt_check());
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, piece, PIECE));
		if (got <= 0)
			return got ? error_errno("reading %s", path) : NULL;
		if (hasher)
			hasher_add(hasher, (struct bytes){ .data = piece, .size = (size_t)got });
		else
			TRY(file_write_fd(copy, "a copy", (struct bytes){ .data = piece, .size = (size_t)got }));
	}
}

struct error *blob_open_and_hash(struct blob *blob, int *fd)
{
	struct stat status;
	TRY(file_open_regular(blob->path, fd, NULL));
	if (fstat(*fd, &status) != 0)
		return error_errno("%s", blob->path);
	blob->stamp = stamp_of(&status);
	SCOPED(hasher) hasher = hasher_new();
	TRY(read_rest(*fd, blob->path, hasher, -1));
	blob->hash = hasher_finish(hasher);
	return NULL;
}

struct error *blob_hash(struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	return blob_open_and_hash(blob, &fd);
}

struct error *copy_open_file(int fd, const char *name, const char *to)
{
	AUTO_CLOSE int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (copy < 0)
		return error_errno("creating %s", to);
	/*
	 * If the kernel cannot copy it or fails, read_rest() goes on from there. The disk writes a large file
	 * meanwhile.
	 */
	while (copy_file_range(fd, NULL, copy, NULL, COPY_STEP, 0) == COPY_STEP) {
		TRY(interrupt_check());
		sync_file_range(copy, 0, 0, SYNC_FILE_RANGE_WRITE);
	}
	return read_rest(fd, name, NULL, copy);
}

struct error *copy_file(const char *from, const char *to)
{
	AUTO_CLOSE int fd = -1;
	TRY(file_open_regular(from, &fd, NULL));
	return copy_open_file(fd, from, to);
}
