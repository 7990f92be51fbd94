/*
 * stored_file.h: the bytes of one file in the store.
 *
 * A compressed file is a series of zstd frames, which `zstd -dc` expands, and which are independent so that threads can
 * make them side by side. A skippable frame at the end holds the CRC-32 of the file's name and of all bytes before it.
 */
#pragma once

#include "base/buffer.h"
#include "store/layout.h"

/* The memory for compressing, which one thread keeps from one file to the next. */
struct stored_file_writer;
struct stored_file_writer *stored_file_writer_new(void);
void stored_file_writer_free(struct stored_file_writer *writer);

/* An open file, or if `fd` is -1 the bytes. */
struct plain_content {
	int fd;
	struct bytes bytes;
};

/*
 * Creates the file `to` from all of `plain`, whose content has that hash. The same content and libzstd give the same
 * bytes. With `starts_sync`, the disk begins to write them at once.
 */
MUST_USE struct error *stored_file_write(struct stored_file_writer *writer, struct plain_content plain,
					 const struct sha256 *hash, const char *to, bool starts_sync);

/*
 * Says whether the content has that hash, and writes it to `plain` unless that is -1. A file is also damaged if the
 * disk cannot read it back, if a frame is malformed, or if it expands further than a written one can.
 */
MUST_USE struct error *stored_file_read(int fd, enum layout layout, const struct sha256 *hash, int plain, bool *intact);
/* Gives the same answer, but expands and hashes a file only if its CRC is absent or wrong. */
MUST_USE struct error *stored_file_check(int fd, enum layout layout, const struct sha256 *hash, bool *intact);
