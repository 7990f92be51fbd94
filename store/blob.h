/* blob.h: local files known by their hash, on their way into or out of the store. */
#pragma once

#include "base/sha256.h"

enum blob_state {
	BLOB_LOCAL,  /* A file of this host's, which the store may lack. */
	BLOB_STORED, /* In the store, and found to be what its hash says. */
	BLOB_MISSING,
	BLOB_DAMAGED,
};

struct blob {
	struct sha256 hash;
	/* The blob owns both paths. Either may be NULL. */
	char *path;	       /* Of the plain content. */
	char *compressed_path; /* Of a copy in a scratch folder that is ready to move into the store. */
	enum blob_state state;
	uint64_t stored_size; /* Only for store_measure(). */
	/* What shows that the file is still what was hashed. */
	struct file_stamp {
		uint64_t inode, size;
		int64_t changed_seconds, changed_nanoseconds;
	} stamp;
};

struct blobs VECTOR_OF(struct blob);

void blob_clear(struct blob *blob);

/* Without paths, for reading from the store. */
struct blobs blobs_of_hashes(struct hashes hashes);
/* Appends a copy. */
void blobs_add(struct blobs *blobs, const struct blob *blob);
void blobs_clear(struct blobs *blobs);
#define AUTO_BLOBS __attribute__((cleanup(blobs_clear))) struct blobs

/* Sets the stamp from the path. */
MUST_USE struct error *blob_stamp(struct blob *blob);
/* Sets the hash and the stamp from the path. */
MUST_USE struct error *blob_hash(struct blob *blob);
/* The same, and leaves the file open. The caller closes *fd, also after a failure. */
MUST_USE struct error *blob_open_and_hash(struct blob *blob, int *fd);
MUST_USE struct error *blob_check_unchanged(const struct blob *blob);

/* Copies to a new file until the end, whatever size the original claims: /proc/kallsyms claims none. */
MUST_USE struct error *copy_file(const char *from, const char *to);
/* The same from the position of `fd`. `name` is for messages. */
MUST_USE struct error *copy_open_file(int fd, const char *name, const char *to);
