/* bundle.h: what a bot uploads: a zstd-compressed tar of manifest.json and, under files/, whatever the server lacks. */
#pragma once

#include "ingest/pending_run.h"

/* Packs the run's manifest, and those of its files whose hashes are in `wanted`. */
MUST_USE struct error *bundle_write(const struct pending_run *pending, struct hashes wanted, const char *path);

/* Unpacks it and hashes its files. Those that the manifest does not list are left out. */
MUST_USE struct error *bundle_open(const struct store *store, struct db *db, const char *path,
				   struct pending_run **out);
