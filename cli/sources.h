/* sources.h: what ingest and submit share: the options that describe a run, and how a stored one is announced. */
#pragma once

#include "cli/print/dry_run.h"
#include "cli/resolving.h"
#include "ingest/ingest.h"

#define OPTIONS_RUN                                                                                        \
	{ .name = "machine", .value = "NAME", .help = "the bot, in place of the report's" },               \
		{ .name = "order", .value = "REV", .help = "the revision, in place of the report's" },     \
		{ .name = "suite", .value = "NAME", .help = "the suite (default: the report's, or nts)" }, \
		{ .name = "merge",                                                                         \
		  .value = "reject|replace|append",                                                        \
		  .help = "if the machine has a run at that order (default: reject)" },                    \
		{ .name = "select-machine",                                                                \
		  .value = "match|update|split",                                                           \
		  .help = "if the machine's fields changed (default: update, which keeps the history)" },  \
		OPTION_SYMFS, OPTION_KALLSYMS, OPTION_THRESHOLD, OPTION_DRY_RUN

MUST_USE struct error *source_labels(const struct args *args, struct run_labels *labels, double *threshold);
/* Scans a path, or downloads a URL. `store` and `db` are NULL on a bot. */
MUST_USE struct error *source_open(const struct args *args, const char *source, const struct store *store,
				   struct db *db, struct pending_run **out);
/*
 * Finds out which binaries and symbols the recordings need, and completes the manifest with them and all hashes. Adds
 * to the array `warnings` what was not read, also if it fails.
 */
MUST_USE struct error *source_gather(struct pending_run *pending, json_t *warnings);
void source_log_warnings(const json_t *warnings);
/* Passes `err` on. If there is one, it first logs what was not read, since that may be the cause. */
MUST_USE struct error *source_explain(const struct pending_run *pending, struct error *err);
/* What messages call it. The caller frees it. */
char *source_name(const char *source);

/* Logs the warnings of an ingest_result_json(), and unless it is `quiet` prints one line about it. */
void source_announce(const json_t *result, bool quiet);
