/* manifest.h: the files that make up one run, and what its submitter says about it. It owns all that it points to. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/sha256.h"

struct pack;
struct run;
struct run_options;

/* What the submitter says about a run. NULL leaves it to the report, or to the default. */
struct run_labels {
	const char *suite, *machine, *order;
	const char *branch;			/* For a patch run, that of its base. */
	const char *try_label, *against, *fork; /* As in struct patch. The label's key in JSON is "try". */
	const char *against_commit, *against_fork;
	double commit_time;	    /* Or 0. */
	const char *merge;	    /* reject (the default; for a patch run, replace), replace or append */
	const char *select_machine; /* match (the default), update or split */
};

/* ERR_INPUT, naming the field, for an empty value or a word that is not one of the above. */
MUST_USE struct error *run_labels_check(const struct run_labels *labels);
json_t *run_labels_json(const struct run_labels *labels);
/* The result points into `object`. */
struct run_labels run_labels_of(const json_t *object);
/* Copies them into a run that has been read, in place of what its report says. */
void run_labels_apply(const struct run_labels *labels, struct run *run);
/* Sets the merge rule and how the machine is selected. */
MUST_USE struct error *run_labels_options(const struct run_labels *labels, struct run_options *options);

enum file_role {
	ROLE_REPORT,
	ROLE_RECORDING,
	ROLE_RECORDING_FOLDER, /* Has no content but its parts. */
	ROLE_PART,
	ROLE_ABSENT,  /* A recording that the report names and the folder lacks. */
	ROLE_SYMBOLS, /* A binary, debug file, kallsyms or JIT map. Its name is from symbol_search_name(). */
};

enum { LARGEST_PACKED_RECORDING = 1 << 20 };

struct manifest_file {
	enum file_role role;
	const char *name;   /* Relative to the run's folder. */
	const char *test;   /* Of a recording. */
	const char *path;   /* Where it is on this host, or NULL. Never stored. */
	struct sha256 hash; /* Empty until it is known. */
	/* For a recording in a pack (ingest/pack.h), which is then what `hash` is of. Else the size is 0. */
	struct packed_place {
		uint32_t offset, size;
	} packed;
	/* Set from when the pack is planned. Never stored. */
	struct pack *pack;
	size_t member;
	/* Set by a scan, and never stored. */
	const char *found_as; /* Its name in the source, with any top folder and ending of compression. */
	const char *top;      /* The folder in the source, with its slash, that `name` is relative to. */
};

/* A file of the source that the scan did not take. It may still turn out to hold symbols. */
struct unused_file {
	const char *name, *path;
	const char *reason;
	bool needs_warning; /* It may have been meant as results or a recording, so it gets a warning. */
	bool may_hold_symbols;
};

struct manifest {
	struct arena arena;
	const char *name; /* What messages call the source. */
	struct run_labels labels;
	double time; /* For a run whose report has none. */
	double threshold;
	bool has_no_samples; /* Its sender found that no recording has a sample that can be read. */
	VECTOR(struct manifest_file) files;
	struct strings warnings; /* Sentences about what was sent and not used. They join the stored run's warnings. */
	VECTOR(struct unused_file) unused; /* Never stored. */
};

/* As a stored manifest spells it. */
const char *role_name(enum file_role role);

static inline bool role_has_content(enum file_role role)
{
	return role != ROLE_RECORDING_FOLDER && role != ROLE_ABSENT;
}

static inline bool role_is_recording(enum file_role role)
{
	return role == ROLE_RECORDING || role == ROLE_RECORDING_FOLDER;
}

struct manifest *manifest_new(const char *name, const struct run_labels *labels);
void manifest_free(struct manifest *manifest);
DEFINE_DROP(manifest, manifest_free)

/* The pointer holds until the next file is added. `path` may be NULL. */
struct manifest_file *manifest_add(struct manifest *manifest, enum file_role role, const char *name, const char *path);
size_t manifest_count(const struct manifest *manifest, enum file_role role);
bool manifest_has_recordings(const struct manifest *manifest);
void manifest_remove(struct manifest *manifest, enum file_role role);
/* Copies the file's texts. */
void manifest_add_unused(struct manifest *manifest, struct unused_file file);
/* Adds a sentence unless it is there already. Past 100 sentences, one more says that there were others. */
PRINTF_LIKE(2) void manifest_warn(struct manifest *manifest, const char *format, ...);
/* Warns of the suspect files among the unused: by name, up to ten for each reason. */
void manifest_warn_of_unused(struct manifest *manifest);
/* Appends each hash once. */
void manifest_hashes(const struct manifest *manifest, struct hashes *out);

/* As it is queued, uploaded and stored. Every file must have its hash. */
json_t *manifest_json(const struct manifest *manifest);
/* Checks everything, since it may come from outside. */
MUST_USE struct error *manifest_parse(const json_t *json, struct manifest **out);
