/* unpack.h: tar and zip archives from outside. Nothing in one can write outside the folder, or lead out of it. */
#pragma once

#include "base/names.h"
#include "base/process/child.h"

#define MOST_ARCHIVE_BYTES (16ULL << 30)
#define MOST_UNPACKED_BYTES (64ULL << 30)

enum {
	MOST_ARCHIVE_ENTRIES = 250000,
	MOST_FOLDER_DEPTH = 64,
	ARCHIVE_HEAD_BYTES = 512,
	/* An archive may unpack to this many bytes, plus so many times its size. Recordings shrink 5 to 50 times. */
	FREELY_UNPACKED_BYTES = 256 << 20,
	MOST_EXPANSION = 200,
};

#define UNPACKER_LIMITS ((struct child_limits){ .memory = 1 << 30, .silence = 300 })

/* How much that many packed bytes may grow to. */
static inline uint64_t unpack_allowance(uint64_t packed)
{
	return MIN(FREELY_UNPACKED_BYTES + packed * MOST_EXPANSION, MOST_UNPACKED_BYTES);
}

struct archive;

/* A libarchive reader for gzip, bzip2, xz and zstd, with no format yet. Use it only in a limited child. */
struct archive *unpack_reader_new(void);

/* Whether a file's first ARCHIVE_HEAD_BYTES are those of a tar or zip archive. */
bool is_archive(struct bytes head);

/* A zeroed one is empty. */
struct unpacked {
	bool has_dot_prefix;   /* All its names start with ./, as after `tar -C night .`. */
	struct names left_out; /* Links that lead out of the archive, devices, FIFOs and sockets. */
};

/* Unpacks into a folder that it creates, in a limited child. The caller clears out->left_out, also after a failure. */
MUST_USE struct error *unpack_files(const char *path, const char *folder, struct unpacked *out);
