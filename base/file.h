/* file.h: whole files and folders. Errors name the path. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Opens for reading. ERR_INPUT for a folder, device or FIFO, which is never opened. `size` may be NULL. */
MUST_USE struct error *file_open_regular(const char *path, int *fd, uint64_t *size);
/* Appends a regular file's content. ERR_LIMIT past `limit` bytes. */
MUST_USE struct error *file_read(const char *path, size_t limit, struct buffer *out);
/* Appends what is left to read from `fd`. `name` is for messages. */
MUST_USE struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out);
/* Appends up to `size` bytes from `start`: fewer at the end of the file. Errors name the byte, not the path. */
MUST_USE struct error *file_read_range(int fd, uint64_t start, size_t size, struct buffer *out);
/* Replaces *out with a regular file's first `size` bytes, or all of a shorter one. It is empty after a failure. */
MUST_USE struct error *file_read_head(const char *path, size_t size, struct buffer *out);
MUST_USE struct error *file_write_fd(int fd, const char *name, struct bytes content);
/* The longest name of a file that the next two can write. */
enum { LONGEST_REPLACED_NAME = 230 };
/* Readers see the old file or all of the new, also after a crash. Its folders are created. */
MUST_USE struct error *file_replace(const char *path, struct bytes content);
MUST_USE struct error *file_replace_with_copy(const char *path, const char *original);
/* Waits until a file, or the list of a folder's entries, is on disk. */
MUST_USE struct error *file_sync(const char *path);
bool file_is_folder(const char *path);
bool file_is_regular(const char *path);

/* A regular file mapped read-only. Threads may share it. */
struct mapping {
	struct bytes bytes;
	struct buffer copy; /* A small file is read instead. */
};

MUST_USE struct error *mapping_open(const char *path, struct mapping **out);
void mapping_free(struct mapping *mapping);
DEFINE_DROP(mapping, mapping_free)

/* With its parents, as mkdir -p does. */
MUST_USE struct error *folder_create(const char *path, mode_t mode);
/* With all that is in it. Links are removed, not followed. A missing folder is no error. */
MUST_USE struct error *folder_remove(const char *path);

/* One slash between the two. The caller frees it. */
char *path_join(const char *folder, const char *name);
/* What follows the last slash. */
const char *path_name(const char *path);
/* What precedes the last slash: "." without one. The caller frees it. */
char *path_folder(const char *path);
