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
}

void blobs_clear(struct blobs *blobs)
{
	vector_for_each(blob, blobs)
		free(blob->path);
	vector_clear(blobs);
}

static struct error *take_stamp(const char *path, struct file_stamp *out)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return error_errno("%s", path);
	*out = (struct file_stamp){ status.st_ino, (uint64_t)status.st_size, status.st_ctim.tv_sec,
				    status.st_ctim.tv_nsec };
	return NULL;
}

struct error *blob_check_unchanged(const struct blob *blob)
{
	struct file_stamp now = { 0 };
	TRY(take_stamp(blob->path, &now));
	if (memcmp(&now, &blob->stamp, sizeof now) != 0)
		return error_new(ERR_CONFLICT, "%s changed while it was being read", blob->path);
	return NULL;
}

/* Passes the rest of the file to the hasher if there is one, and else to `copy`. */
static struct error *pump(int fd, const char *path, struct hasher *hasher, int copy)
{
	AUTO_FREE uint8_t *piece = xmalloc(PIECE);
	for (;;) {
		TRY(interrupt_check());
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, piece, PIECE));
		if (got <= 0)
			return got ? error_errno("reading %s", path) : NULL;
		if (hasher)
			hasher_add(hasher, (struct bytes){ piece, (size_t)got });
		else
			TRY(file_write_fd(copy, "a copy", (struct bytes){ piece, (size_t)got }));
	}
}

struct error *blob_hash(struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	TRY(take_stamp(blob->path, &blob->stamp));
	TRY(file_open_regular(blob->path, &fd, NULL));
	SCOPED(hasher) hasher = hasher_new();
	TRY(pump(fd, blob->path, hasher, -1));
	blob->hash = hasher_finish(hasher);
	return NULL;
}

struct error *blob_verify(struct blob *blob, bool *intact)
{
	AUTO_CLOSE int fd = -1;
	TRY(take_stamp(blob->path, &blob->stamp));
	TRY(file_open_regular(blob->path, &fd, NULL));
	SCOPED(hasher) hasher = hasher_new();
	SCOPED(error) unreadable = pump(fd, blob->path, hasher, -1);
	TRY(interrupt_check());
	*intact = !unreadable && strcmp(hasher_finish(hasher).text, blob->hash.text) == 0;
	return NULL;
}

struct error *copy_file(const char *from, const char *to)
{
	AUTO_CLOSE int original = -1;
	TRY(file_open_regular(from, &original, NULL));
	AUTO_CLOSE int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (copy < 0)
		return error_errno("creating %s", to);
	/* Where the kernel cannot, or fails, pump() goes on from there. The disk works meanwhile on a large file. */
	while (copy_file_range(original, NULL, copy, NULL, COPY_STEP, 0) == COPY_STEP) {
		TRY(interrupt_check());
		sync_file_range(copy, 0, 0, SYNC_FILE_RANGE_WRITE);
	}
	return pump(original, from, NULL, copy);
}

struct error *blob_copy(struct blob *blob, struct scratch *scratch)
{
	AUTO_FREE char *copy = scratch_new_path(scratch);
	if (!*blob->hash.text)
		TRY(take_stamp(blob->path, &blob->stamp));
	TRY(copy_file(blob->path, copy));
	TRY(blob_check_unchanged(blob));
	free(blob->path);
	blob->path = TAKE(copy);
	return take_stamp(blob->path, &blob->stamp);
}
