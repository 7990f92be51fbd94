/* tar_writer.h: writes tar archives of regular files, the same bytes for the same content. */
#pragma once

#include "base/buffer.h"
#include "store/blob.h"

struct tar_writer;

/* Compressed with zstd. */
MUST_USE struct error *tar_writer_to_file(const char *path, struct tar_writer **out);
/* Appends to `archive` as it goes, uncompressed. */
MUST_USE struct error *tar_writer_to_buffer(struct buffer *archive, struct tar_writer **out);
void tar_writer_free(struct tar_writer *tar);
DEFINE_DROP(tar_writer, tar_writer_free)

MUST_USE struct error *tar_writer_add_bytes(struct tar_writer *tar, const char *name, struct bytes content);
/* Fails if the blob's file has changed since its stamp was taken. */
MUST_USE struct error *tar_writer_add_file(struct tar_writer *tar, const char *name, const struct blob *blob);
MUST_USE struct error *tar_writer_finish(struct tar_writer *tar);
