/* ingest.h: the ways from a source to a stored run. Each thread passes its own connection, outside a transaction. */
#pragma once

#include "db/run_writer.h"
#include "ingest/intake_sources.h"

struct job;

#define INGEST_JOB "ingest"
#define PULL_JOB "pull"

/* What a process needs for ingesting: see cli/ingest_setup.h. Read-only, so threads may share it. */
struct ingester {
	struct store *store;
	struct strings allowed;	   /* Prefixes (base/url.h) for URLs that came over HTTP. */
	struct strings debuginfod; /* Servers to ask for missing symbols. */
};

struct ingested {
	int64_t run_id;
	struct run *run; /* As stored, without its profiles. */
	size_t profiles;
	unsigned added_machines, added_runs, added_tests;
	json_t *warnings; /* Sentences for the submitter: profiles that failed, are incomplete or lack symbols. */
};
void ingested_clear(struct ingested *ingested);
#define AUTO_INGESTED __attribute__((cleanup(ingested_clear))) struct ingested

/* {"run", "machine", "order", "tests", "profiles", "warnings"}, which is also a job's result. The caller owns it. */
json_t *ingested_json(const struct ingested *ingested);

/* Resolves the run and commits it, together with the end of `job` if that is not NULL. */
MUST_USE struct error *ingest_land(struct intake *intake, const struct job *job, struct ingested *out);

/* The same for one report file. Errors call the file `name`. */
MUST_USE struct error *ingest_report(const struct ingester *ingester, struct db *db, const char *path, const char *name,
				     const struct run_labels *labels, struct ingested *out);

/* Finds out which binaries and symbols the recordings need, and completes the manifest with them and all hashes. */
MUST_USE struct error *ingest_gather(struct intake *intake);

/* Why the database would refuse the run, if it would. Changes nothing. */
MUST_USE struct error *ingest_check(struct intake *intake);

/*
 * Puts the intake's blobs into the store and queues its manifest, unless the run would be refused anyway. ERR_CONFLICT
 * also if the store lacks a file that is not among the blobs. A repeated `key`, which may be NULL, gives the first job.
 */
MUST_USE struct error *ingest_queue(struct intake *intake, const char *key, int64_t *job_id);

/* Files to download, which together make one run: archives, reports, recordings and binaries. */
struct pull {
	struct strings urls;
	struct run_labels labels;
	const char *key; /* A repeated key returns the first job. May be NULL. */
	bool trusted;	 /* The URLs come from the command line, so no prefix need allow them. */
	double threshold;
};

/* Queues the job. ERR_DENIED unless every URL is allowed; ERR_INPUT for a malformed URL or label. */
MUST_USE struct error *ingest_queue_pull(const struct ingester *ingester, struct db *db, const struct pull *pull,
					 int64_t *job_id);

/* The handlers of the two kinds of job. */
MUST_USE struct error *ingest_run_job(const struct ingester *ingester, struct db *db, struct job *job);
MUST_USE struct error *ingest_run_pull(const struct ingester *ingester, struct db *db, struct job *job);

/* For ingest/: the manifest's rules; and, under artifacts_hold(), keeping what resolves a stored run again. */
MUST_USE struct error *ingest_options(const struct manifest *manifest, struct run_options *out);
MUST_USE struct error *ingest_keep_sources(struct intake *intake, int64_t run);
