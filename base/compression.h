/* compression.h: which program compressed a file. */
#pragma once

#include "base/util.h"

struct compression {
	const char *program;
	struct bytes magic;
};

/* NULL unless the bytes start as those of gzip, bzip2, xz or zstd do. */
const struct compression *compression_of(struct bytes head);
/* False also for what is not a regular file. */
bool file_is_compressed(const char *path);
