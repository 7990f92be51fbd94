/*
 * pack.h: a large run's small recordings travel and are stored in packs: tar archives of a few megabytes, each of which
 * is one file to the store. Creating and syncing thousands of files, or sending them to S3, takes longer than resolving
 * them. The same recordings give the same packs, so sending a run again mends a damaged one.
 */
#pragma once

#include "ingest/manifest.h"
#include "store/blob.h"

struct pack_member {
	const char *name;
	struct blob file; /* Has a path and a stamp, but no hash. */
	uint64_t offset;  /* Known once the pack has been written. */
};

/* It points into the manifest's arena. */
struct pack {
	VECTOR(struct pack_member) members;
};

struct packs VECTOR_OF(struct pack *);

/*
 * Appends packs of the local recordings that have neither a hash nor a pack, if there are enough small ones, and sets
 * their `pack` and `member`.
 */
void packs_plan(struct manifest *manifest, struct packs *out);
void pack_free(struct pack *pack);

/* Replaces *content. It is the same each time, or else this fails. */
MUST_USE struct error *pack_write(struct pack *pack, struct buffer *content);

/* Creates the recording's file from its place in the pack at `path`. */
MUST_USE struct error *pack_extract(const char *path, const struct manifest_file *recording);
