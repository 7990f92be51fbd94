/* blob.h: local files known by their hash, on their way into or out of the store. */
#pragma once

#include "base/process/scratch.h"
#include "base/sha256.h"

enum blob_state {
	BLOB_LOCAL,  /* A file of this host's, which the store may lack. */
	BLOB_STORED, /* The store's own, and found to be what its hash says. */
	BLOB_MISSING,
	BLOB_DAMAGED,
};

struct blob {
	struct sha256 hash;
	char *path; /* Its own. NULL if it is missing or damaged. */
	enum blob_state state;
	/* What shows that the file is still what was hashed. */
	struct file_stamp {
		uint64_t inode, size;
		int64_t changed_seconds, changed_nanoseconds;
	} stamp;
};

struct blobs VECTOR_OF(struct blob);

/* Without paths, for store_fetch(). */
struct blobs blobs_of_hashes(struct hashes hashes);
/* Appends a copy. */
void blobs_add(struct blobs *blobs, const struct blob *blob);
void blobs_clear(struct blobs *blobs);
#define AUTO_BLOBS __attribute__((cleanup(blobs_clear))) struct blobs

/* Sets the hash and the stamp from the path. */
MUST_USE struct error *blob_hash(struct blob *blob);
/* Sets the stamp, and says whether the file has the blob's hash. One that the disk cannot read back has not. */
MUST_USE struct error *blob_verify(struct blob *blob, bool *intact);
MUST_USE struct error *blob_check_unchanged(const struct blob *blob);
/* Copies the file into `scratch`, and points the blob at the copy. */
MUST_USE struct error *blob_copy(struct blob *blob, struct scratch *scratch);

/* Copies to a new file until the end, whatever size the original claims: /proc/kallsyms claims none. */
MUST_USE struct error *copy_file(const char *from, const char *to);
