/* unpack.h: tar and zip archives from outside. Nothing in one can write outside the folder, or lead out of it. */
#pragma once

#include "base/error.h"

#define MOST_ARCHIVE_BYTES (16ULL << 30)
#define MOST_UNPACKED_BYTES (64ULL << 30)

enum {
	MOST_ARCHIVE_ENTRIES = 250000,
	MOST_FOLDER_DEPTH = 64,
	/* Past the first bytes, an archive may grow only this many times. Recordings shrink 5 to 50 times. */
	FREELY_UNPACKED_BYTES = 256 << 20,
	MOST_EXPANSION = 200,
};

/* Judged by its first bytes. */
bool is_archive(const char *path);

/*
 * Unpacks into a folder that it creates, in a limited child. *top, which the caller frees, is that folder, or the one
 * folder inside it that the archive was made of.
 */
MUST_USE struct error *unpack_archive(const char *path, const char *folder, char **top);
/* The same in this process, for the child and the fuzzer. `pulse` is called now and then, and may be NULL. */
MUST_USE struct error *unpack_here(const char *path, const char *folder, void (*pulse)(void *context, uint64_t bytes),
				   void *context, char **top);
