/* build_source.h: what a Buildbot build has measured: a revision of the main line or of a branch, a tag, or a patch. */
#pragma once

#include "ingest/manifest.h"

/* Sets the labels order, branch, try, against, fork and commit_time. They point into the arena. */
MUST_USE struct error *build_source_read(const json_t *build, struct arena *arena, struct run_labels *labels);
