/* intake.h: one run on its way in: its manifest, its files on this host, and what resolving them has shown. */
#pragma once

#include "base/names.h"
#include "db/symbol_index.h"
#include "ingest/blob.h"
#include "ingest/manifest.h"
#include "ingest/reading.h"
#include "ingest/store.h"
#include "resolver/finder.h"

struct intake {
	const struct store *store; /* Both are NULL on a bot. */
	struct db *db;
	struct scratch *scratch;
	struct manifest *manifest;
	struct folder_finder_options search; /* Owns the list of folders. */
	struct reading *reading;	     /* NULL until intake_read(). */
	bool needs_tests;		     /* The recordings were found by a scan, and have no tests yet. */

	struct names paths; /* Numbered like `blobs` and `facts`. */
	struct blobs blobs;
	struct symbol_files facts; /* Without a build id for anything but ELF files that were used. */
	struct symbol_wants wants;
};

/* Takes over the manifest, even on failure. */
MUST_USE struct error *intake_new(const struct store *store, struct db *db, struct manifest *manifest,
				  struct intake **out);
void intake_free(struct intake *intake);
DEFINE_DROP(intake, intake_free)

/* Gives the files of a stored manifest their paths: all, or only the reports. */
MUST_USE struct error *intake_fetch(struct intake *intake, bool only_reports);

/* Resolves each test's recordings in a limited child, and adds the files that it used to the manifest. */
MUST_USE struct error *intake_resolve(struct intake *intake, struct profile_sink sink);

/* The number of the blob at that path, which is added if it is new. */
size_t intake_blob(struct intake *intake, const char *path);
/* Makes a blob of each of the manifest's files. */
void intake_list_blobs(struct intake *intake);
/* Hashes the blobs that need it, and copies them towards the store. Touches nothing else, so it may run on a thread. */
MUST_USE struct error *intake_prepare_blobs(const struct intake *intake, struct blobs blobs, bool likely_new);
/* Both of those, and gives the manifest's files their hashes. */
MUST_USE struct error *intake_hash(struct intake *intake);
