#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text.h"

struct error *file_open_regular(const char *path, int *fd, uint64_t *size)
{
	/*
	 * Opening a device can have side effects, so check the type first. O_NONBLOCK keeps open() from hanging if the
	 * file is replaced by a FIFO in between.
	 */
	struct stat status;
	if (stat(path, &status) != 0)
		return error_errno("%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERR_INPUT, "%s: %s", path,
				 S_ISDIR(status.st_mode) ? "is a folder" : "not a regular file");
	int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (opened < 0)
		return error_errno("%s", path);
	*fd = opened;
	if (size)
		*size = (uint64_t)status.st_size;
	return NULL;
}

struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out)
{
	enum { STEP = 64 * 1024 };
	for (size_t start = out->size; out->size - start <= limit;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, STEP), STEP));
		if (got < 0)
			return error_errno("reading %s", name);
		if (got == 0)
			return NULL;
		out->size += (size_t)got;
	}
	return error_new(ERR_LIMIT, "%s is larger than the limit of %zu bytes", name, limit);
}

struct error *file_read(const char *path, size_t limit, struct buffer *out)
{
	AUTO_CLOSE int fd = -1;
	TRY(file_open_regular(path, &fd, NULL));
	return file_read_fd(fd, path, limit, out);
}

struct error *file_write_fd(int fd, const char *name, struct bytes content)
{
	for (size_t done = 0; done < content.size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, content.data + done, content.size - done));
		if (written < 0)
			return error_errno("writing %s", name);
		done += (size_t)written;
	}
	return NULL;
}

/* `original` is an open file that follows the content, or -1. */
static struct error *replace(const char *path, struct bytes content, int original)
{
	AUTO_FREE char *folder = path_folder(path);
	AUTO_FREE char *unfinished = xasprintf("%s.%d.tmp", path, getpid());
	TRY(folder_create(folder, 0777));
	AUTO_CLOSE int fd = open(unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	struct error *err = fd < 0 ? error_errno("creating %s", path) : file_write_fd(fd, path, content);
	ssize_t copied = original >= 0;
	while (!err && copied > 0)
		copied = sendfile(fd, original, NULL, INT32_MAX / 2);
	if (!err && (copied < 0 || fsync(fd) != 0 || rename(unfinished, path) != 0))
		err = error_errno("writing %s", path);
	if (err)
		unlink(unfinished);
	return err;
}

struct error *file_replace(const char *path, struct bytes content)
{
	return replace(path, content, -1);
}

struct error *file_replace_with_copy(const char *path, const char *original)
{
	AUTO_CLOSE int fd = -1;
	TRY(file_open_regular(original, &fd, NULL));
	return replace(path, (struct bytes){ 0 }, fd);
}

struct error *file_sync(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && fsync(fd) == 0 ? NULL : error_errno("writing %s to disk", path);
}

bool file_is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_regular(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

struct error *mapping_open(const char *path, struct mapping **out)
{
	/* Unmapping interrupts the process's other threads, which costs more than copying this much. */
	enum { LARGEST_COPIED = 64 << 10 };
	AUTO_CLOSE int fd = -1;
	uint64_t size = 0;
	TRY(file_open_regular(path, &fd, &size));
	if (size > SIZE_MAX / 2)
		return error_new(ERR_LIMIT, "%s is too large for this machine's address space", path);
	if (size <= LARGEST_COPIED) {
		SCOPED(mapping) mapping = NEW(struct mapping);
		TRY(error_wrap(file_read_range(fd, 0, (size_t)size, &mapping->copy), "%s", path));
		mapping->bytes = mapping->copy.size ? buffer_bytes(&mapping->copy) : bytes_of_text("");
		*out = TAKE(mapping);
		return NULL;
	}
	const void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_errno("mapping %s", path);
	*out = NEW(struct mapping);
	(*out)->bytes = (struct bytes){ data, size };
	return NULL;
}

void mapping_free(struct mapping *mapping)
{
	if (!mapping)
		return;
	if (mapping->bytes.size > mapping->copy.size)
		munmap((void *)mapping->bytes.data, mapping->bytes.size);
	buffer_clear(&mapping->copy);
	free(mapping);
}

struct error *folder_create(const char *path, mode_t mode)
{
	if (file_is_folder(path))
		return NULL;
	AUTO_FREE char *parent = path_folder(path);
	if (!text_equal(parent, path))
		TRY(folder_create(parent, 0777));
	if (mkdir(path, mode) != 0 && !(errno == EEXIST && file_is_folder(path)))
		return error_errno("creating %s", path);
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED, struct FTW *walk UNUSED)
{
	return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

/* Another thread may be adding or removing entries meanwhile, which ends a walk early. */
struct error *folder_remove(const char *path)
{
	enum { MOST_WALKS = 20 };
	for (int walks = 1; nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0; walks++) {
		if (walks == MOST_WALKS || (errno != ENOENT && errno != ENOTEMPTY))
			return error_errno("removing %s", path);
		if (!file_is_folder(path))
			break;
	}
	return NULL;
}

char *path_join(const char *folder, const char *name)
{
	return xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name + strspn(name, "/"));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	return xstrdup(dirname(copy));
}

struct error *file_read_range(int fd, uint64_t start, size_t size, struct buffer *out)
{
	uint8_t *into = buffer_reserve(out, size);
	size_t done = 0;
	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, into + done, size - done, (off_t)(start + done)));
		if (got < 0)
			return error_errno("reading byte %" PRIu64, start + done);
		if (got == 0)
			break;
		done += (size_t)got;
	}
	out->size += done;
	return NULL;
}

struct error *file_read_head(const char *path, size_t size, struct buffer *out)
{
	AUTO_CLOSE int fd = -1;
	out->size = 0;
	TRY(file_open_regular(path, &fd, NULL));
	return error_wrap(file_read_range(fd, 0, size, out), "%s", path);
}
