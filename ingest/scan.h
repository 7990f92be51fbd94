/* scan.h: which files of a run folder are reports and recordings, and which tests the recordings belong to. */
#pragma once

#include "ingest/manifest.h"
#include "ingest/report.h"

/* Links to folders are not followed. Reports count only at the top. */
MUST_USE struct error *scan_folder(const char *folder, struct manifest *manifest);
/* A file that was given by itself, and so is a recording or else meant as a report. */
void scan_file(const char *path, const char *name, struct manifest *manifest);

/* Gives each recording its test, and leaves out data files that only have a recording's ending. */
void scan_assign_tests(const struct report *report, struct manifest *manifest);
