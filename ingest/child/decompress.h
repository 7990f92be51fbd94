/* decompress.h: single files in gzip, bzip2, xz or zstd, read in a limited child and within an archive's limits. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { DECOMPRESSED_HEAD_BYTES = 64 * 1024 };

/* One limit on size covers all the files that a decompressor writes. It is for one thread. */
struct decompressor;

/* `archive_bytes` is the size of the archive that the files came in, which then sets that limit, or 0. */
struct decompressor *decompressor_new(uint64_t archive_bytes);
void decompressor_free(struct decompressor *decompressor);
DEFINE_DROP(decompressor, decompressor_free)

/* Both give ERR_INPUT for a damaged file, after which other files can still be read. */

/* Replaces *head with the first DECOMPRESSED_HEAD_BYTES of the content, or with all of it. */
MUST_USE struct error *decompress_head(struct decompressor *decompressor, const char *path, struct buffer *head);
/* Creates the file `to`, after link_original_folder(). */
MUST_USE struct error *decompress_file(struct decompressor *decompressor, const char *path, const char *to);

/* Creates the folder of `to`, and in it the link by which the finder looks for binaries around `path` instead. */
MUST_USE struct error *link_original_folder(const char *path, const char *to);
