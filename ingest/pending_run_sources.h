/* pending_run_sources.h: from what a user names to the files of a run, and to its results. */
#pragma once

#include "ingest/pending_run.h"

/* Adds a folder, an archive, a report or a recording. */
MUST_USE struct error *pending_run_add_path(struct pending_run *pending, const char *path);
/* Downloads the URLs as the files of one run. With `allowed`, they and their redirects must be under those prefixes. */
MUST_USE struct error *pending_run_add_urls(struct pending_run *pending, struct strings urls,
					    const struct strings *allowed, unsigned tries);

/* Parses the reports, unless that has been done. ERR_INPUT if the run has neither results nor recordings. */
MUST_USE struct error *pending_run_read(struct pending_run *pending);
