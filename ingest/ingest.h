/* ingest.h: the ways from a source to a stored run. Each thread passes its own connection, outside a transaction. */
#pragma once

#include "base/json.h"
#include "ingest/store.h"

struct db;

/* What a process needs for ingesting: see cli/ingest_setup.h. Read-only, so threads may share it. */
struct ingester {
	struct store *store;
	struct strings allowed;	   /* Prefixes (base/url.h) for URLs that came over HTTP. */
	struct strings debuginfod; /* Servers to ask for missing symbols. */
};

/* What the submitter says about a run. NULL leaves it to the report, or to the default. */
struct run_labels {
	const char *suite, *machine, *order;
	const char *merge;	    /* reject (the default), replace or append */
	const char *select_machine; /* match (the default), update or split */
};

/* ERR_INPUT, naming the field, for an empty value or a word that is not one of the above. */
MUST_USE struct error *run_labels_check(const struct run_labels *labels);

struct ingested {
	int64_t run_id;
	struct run *run; /* As stored, without its profiles. */
	size_t profiles;
	unsigned added_machines, added_runs, added_tests;
	json_t *warnings; /* Sentences for the submitter: profiles that failed, are incomplete or lack symbols. */
};

void ingested_clear(struct ingested *ingested);
#define AUTO_INGESTED __attribute__((cleanup(ingested_clear))) struct ingested

/* Parses one report in the limited child and commits it. Errors call the file `name`. */
MUST_USE struct error *ingest_report(const struct ingester *ingester, struct db *db, const char *path, const char *name,
				     const struct run_labels *labels, struct ingested *out);

/* Files to download, which together make one run: archives, reports, recordings and binaries. */
struct pull {
	struct strings urls;
	struct run_labels labels;
	const char *key; /* A repeated key returns the first job. May be NULL. */
	bool trusted;	 /* The URLs come from the command line, so no prefix need allow them. */
};

/* Queues the job. ERR_DENIED unless every URL is allowed; ERR_INPUT for a malformed URL or label. */
MUST_USE struct error *ingest_queue_pull(const struct ingester *ingester, struct db *db, const struct pull *pull,
					 int64_t *job_id);
