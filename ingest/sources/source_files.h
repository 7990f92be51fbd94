/* source_files.h: every file under a folder, with what its name and its content say that it is. */
#pragma once

#include "base/names.h"
#include "ingest/child/decompress.h"

enum file_kind {
	KIND_OTHER,
	KIND_BINARY, /* Or another file that symbols come from. */
	KIND_REPORT,
	KIND_CRITERION_FILE, /* A report that is read wherever it lies. */
	KIND_RECORDING,
	KIND_RECORDING_FOLDER,
	KIND_PART,   /* Of the recording folder that precedes it. */
	KIND_ABSENT, /* A link that has a recording's name and leads nowhere. */
};

enum file_type { TYPE_REGULAR, TYPE_LINK, TYPE_FOLDER, TYPE_SPECIAL, TYPE_LEFT_OUT };

struct source_file {
	const char *found_as; /* Relative to the folder. */
	const char *name;     /* The same, without the ending of a compression. */
	const char *path;     /* Of the content, once it is decompressed. */
	enum file_type type;
	enum file_kind kind;
	const char *reason; /* Why it is not read, for the first two kinds. */
	bool needs_warning; /* It may have been meant as results or a recording all the same. */
	bool is_harness_output;
	bool is_stray;	 /* Such an output, which has no say in where the run's top folder is. */
	bool has_advice; /* It is a harness's output in a form that is not read. */
	bool compressed; /* The file at `path` still is. */
};

/* A zeroed one is empty. */
struct source_files {
	struct arena arena;
	VECTOR(struct source_file) list; /* A folder's files are in the order of their names, and numbers by value. */
	struct names names;		 /* Each file's `found_as`. */
};

void source_files_clear(struct source_files *files);
#define AUTO_SOURCE_FILES __attribute__((cleanup(source_files_clear))) struct source_files

/* Lists the files under `folder`, a real path. Links to folders are not followed. */
MUST_USE struct error *source_files_list(const char *folder, struct source_files *files);
/* The pointer holds until the next file is added. */
struct source_file *source_files_add(struct source_files *files, const char *name, const char *path,
				     enum file_type type);

/* Sets each listed file's kind, and decompresses the reports and recordings into the folder `into`. */
MUST_USE struct error *source_files_identify(struct source_files *files, struct decompressor *decompressor,
					     const char *into);
