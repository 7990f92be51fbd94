/* blob.h: local files known by their hash, on their way into or out of the store. */
#pragma once

#include "base/scratch.h"
#include "base/sha256.h"

struct blob {
	struct sha256 hash;
	char *path; /* Its own. */
	/* What shows that the file is still what was hashed. */
	struct file_stamp {
		uint64_t inode, size;
		int64_t changed_seconds, changed_nanoseconds;
	} stamp;
};

struct blobs VECTOR_OF(struct blob);

/* Appends a copy. */
void blobs_add(struct blobs *blobs, const struct blob *blob);
void blobs_clear(struct blobs *blobs);
#define AUTO_BLOBS __attribute__((cleanup(blobs_clear))) struct blobs

/* Sets the hash and the stamp from the path. */
MUST_USE struct error *blob_hash(struct blob *blob);
MUST_USE struct error *blob_check_unchanged(const struct blob *blob);
/* Copies the file into `scratch`, and points the blob at the copy. */
MUST_USE struct error *blob_copy(struct blob *blob, struct scratch *scratch);

/* Copies to a new file until the end, whatever size the original claims: /proc/kallsyms claims none. */
MUST_USE struct error *copy_file(const char *from, const char *to);
