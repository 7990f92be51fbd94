/* dry_run.h: what --dry-run prints for ingest and submit. */
#pragma once

#include "cli/command.h"
#include "ingest/pending_run.h"

#define OPTION_DRY_RUN BRACED(.name = "dry-run", .help = "list what would be used and ignored, and change nothing")

struct dry_run {
	const struct pending_run *pending; /* After source_collect_files(), even if that failed. */
	struct strings warnings;
	const struct hashes *lacking; /* What the server does not have. NULL if there is no server. */
	const struct error *refusal;  /* Why the run would not be taken, or NULL. */
};

/* A table, or with --json one line. */
void dry_run_print(const struct args *args, const struct dry_run *dry_run);
