/* pending_run.h: one run on its way in: its manifest, its files on this host, and what resolving them has shown. */
#pragma once

#include "base/names.h"
#include "db/files/symbol_wants.h"
#include "ingest/child/report_child.h"
#include "ingest/pack.h"
#include "resolver/symbols/finder.h"
#include "store/blob.h"
#include "store/store.h"

struct pending_file {
	struct blob blob;
	struct pack *pack;	       /* Owned. If it is set, the blob has no path. */
	struct symbol_content content; /* Its build id is empty, except for the ELF files that were used. */
};

struct pending_files VECTOR_OF(struct pending_file);

struct pending_run {
	const struct store *store; /* Both are NULL on a bot. */
	struct db *db;
	struct scratch *scratch;
	struct manifest *manifest;
	struct folder_finder_options search; /* Owns the list of folders. */
	struct report_child *report_child;   /* NULL until pending_run_read(). */
	bool needs_tests;		     /* The recordings were found by a scan, and have no tests yet. */

	const char *machines; /* The pattern that the run's machine must match, or NULL. */
	bool is_repair;
	bool refuses_new_metrics; /* As LNT does. */

	struct pending_files files;
	struct names paths;   /* Finds a file by the path that it was added under. */
	int64_t announcement; /* The note of db/files/released_files.h for the files that it adds, or 0. */
	struct symbol_wants wants;
	struct hashes offered; /* The store's files that the resolver was offered by build id. */
	struct names new_ids;  /* Of the files that it added to the index. */
	struct names warnings; /* About lost files in the store, and what queueing the run has found. */
};

/* Takes over the manifest, even on failure. */
MUST_USE struct error *pending_run_new(const struct store *store, struct db *db, struct manifest *manifest,
				       struct pending_run **out);
void pending_run_free(struct pending_run *pending);
DEFINE_DROP(pending_run, pending_run_free)

/* Fetches the manifest's files that have no path: all, or only the reports. ERR_SYSTEM if one is lost. */
MUST_USE struct error *pending_run_fetch(struct pending_run *pending, bool only_reports);

/* Resolves each test's recordings in a limited child, and adds the files that it used to the manifest. */
MUST_USE struct error *pending_run_resolve(struct pending_run *pending, struct profile_sink sink);
/* Adds the same files, and finds the same failures, without making profiles. */
MUST_USE struct error *pending_run_find_files(struct pending_run *pending, struct summary_sink sink);

/* The file at that path, which is added if it is new. The pointer holds until the next is added. */
struct pending_file *pending_file(struct pending_run *pending, const char *path);
/* Fetches the blobs, adds those that are intact to the files, and notes the others as lost. */
MUST_USE struct error *pending_run_add_stored(struct pending_run *pending, struct blobs blobs);
/* Adds each of the manifest's files that has no hash yet, or a pack that holds it. */
void pending_run_list_files(struct pending_run *pending);
/* Hashes the files that need it, and compresses them for the store. Touches nothing else, so any thread may call it. */
MUST_USE struct error *pending_run_prepare_files(const struct pending_run *pending, struct pending_files files);
/* Does both of those, and gives the manifest's files their hashes. */
MUST_USE struct error *pending_run_hash(struct pending_run *pending);
/* Puts the hashed files into the store. It needs no connection, but the caller must have artifacts_hold(). */
MUST_USE struct error *pending_run_store(struct pending_run *pending);
/* Appends the hashes of the files in that state. */
void pending_run_hashes(const struct pending_run *pending, enum blob_state state, struct hashes *out);
