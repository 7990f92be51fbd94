/* scan.h: which files of a source are the run's reports and recordings, and which tests the recordings belong to. */
#pragma once

#include "base/process/scratch.h"
#include "formats/report/report.h"
#include "ingest/child/unpack.h"
#include "ingest/manifest.h"

/* Where a scan puts what it finds. */
struct scan {
	struct manifest *manifest; /* Each file joins either its files or its unused files. */
	struct strings *folders;   /* Gains those to look for binaries in. They live in the manifest. */
	struct scratch *scratch;   /* For what is unpacked and decompressed. */
};

/* Links to folders are not followed. */
MUST_USE struct error *scan_folder(const struct scan *scan, const char *folder);
/* Whether a regular file is to be unpacked, and is not one compressed report or recording. */
MUST_USE struct error *scan_is_archive(const char *path, bool *out);
MUST_USE struct error *scan_archive(const struct scan *scan, const char *path);
/* A file that was given by itself, and so is a recording or else meant as a report. */
MUST_USE struct error *scan_file(const struct scan *scan, const char *path);

/* Gives each recording its test, and leaves out data files that only have a recording's ending. */
void scan_assign_tests(const struct report *report, struct manifest *manifest);
