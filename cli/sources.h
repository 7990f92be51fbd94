/* sources.h: what ingest and submit share: the options that describe a run, and how a stored one is announced. */
#pragma once

#include "cli/print/dry_run.h"
#include "cli/resolving.h"
#include "ingest/ingest.h"

#define OPTIONS_RUN                                                                                                         \
	{ .name = "machine", .value = "NAME", .help = "the bot, in place of the report's" },                                \
		{ .name = "order", .value = "REV", .help = "the revision (default: the report's, or else HEAD)" },          \
		{ .name = "repo",                                                                                           \
		  .value = "DIR",                                                                                           \
		  .help = "the git checkout that tells its ancestry (default: the current folder, if it has the commit)" }, \
		{ .name = "commit-time",                                                                                    \
		  .value = "TIME",                                                                                          \
		  .help = "places a hash whose ancestry is not known: ISO 8601, or seconds since 1970" },                   \
		{ .name = "branch",                                                                                         \
		  .value = "NAME",                                                                                          \
		  .help = "the branch that was measured (default: the main line)" },                                        \
		{ .name = "try",                                                                                            \
		  .value = "LABEL",                                                                                         \
		  .help = "a patch run, which is compared with its base and joins no history" },                            \
		{ .name = "against",                                                                                        \
		  .value = "REV",                                                                                           \
		  .help = "the patch's base (default: its fork point, or else the latest run)" },                           \
		{ .name = "suite", .value = "NAME", .help = "the suite (default: the report's, or nts)" },                  \
		{ .name = "merge",                                                                                          \
		  .value = "reject|replace|append",                                                                         \
		  .help = "if the machine has a run at that order (default: reject)" },                                     \
		{ .name = "select-machine",                                                                                 \
		  .value = "match|update|split",                                                                            \
		  .help = "if the machine's fields changed (default: update, which keeps the history)" },                   \
		OPTION_SYMFS, OPTION_KALLSYMS, OPTION_THRESHOLD, OPTION_DRY_RUN

MUST_USE struct error *source_labels(const struct args *args, struct run_labels *labels, double *threshold);
/* Scans a path, or downloads a URL. `store` and `db` are NULL on a bot. */
MUST_USE struct error *source_open(const struct args *args, const char *source, const struct store *store,
				   struct db *db, struct pending_run **out);
/*
 * Finds out which binaries and symbols the recordings need, and completes the manifest with them and all hashes. Adds
 * to `warnings` what was not read, also if it fails.
 */
MUST_USE struct error *source_collect_files(struct pending_run *pending, struct warning_list *warnings);
void source_log_warnings(struct strings warnings);
/* Passes `err` on. If there is one, it first logs what was not read, since that may be the cause. */
MUST_USE struct error *source_warn_if_failed(const struct pending_run *pending, struct error *err);
/* What messages call it. The caller frees it. */
char *source_name(const char *source);

/* What is said of a stored run, whether this process stored it or a server did. */
struct run_announcement {
	int64_t run;
	const char *machine, *branch, *order;
	size_t tests, profiles;
	struct strings warnings;
};

/* Logs the warnings, and one line about the run. Unless it is `quiet`, that line goes to the standard output. */
void source_announce(const struct run_announcement *stored, bool quiet);
