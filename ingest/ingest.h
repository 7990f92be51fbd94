/* ingest.h: the ways from a source to a stored run. Each thread passes its own connection, outside a transaction. */
#pragma once

#include "base/process/turns.h"
#include "db/runs/run_writer.h"
#include "ingest/pending_run_sources.h"
#include "ingest/warning_list.h"

struct job;

#define INGEST_JOB "ingest"
#define PULL_JOB "pull"

/* What a process needs for ingesting: see cli/ingest_setup.h. Read-only, so threads may share it. */
struct ingest_config {
	struct store *store;
	struct strings allowed;	   /* Prefixes (base/net/url.h) for URLs that came over HTTP. */
	struct strings debuginfod; /* Servers to ask for missing symbols. */
	struct turns *turns;	   /* Limit how many jobs compute at once. NULL outside a worker: see worker.h. */
};

struct ingest_result {
	int64_t run_id;
	struct run *run; /* As stored, without its profiles. */
	size_t profiles;
	unsigned added_machines, added_runs, added_tests;
	struct warning_list warnings; /* Mostly about profiles that failed, are incomplete or lack symbols. */
};
void ingest_result_clear(struct ingest_result *result);
#define AUTO_INGEST_RESULT __attribute__((cleanup(ingest_result_clear))) struct ingest_result

/* {"run", "machine", "branch", "order", "tests", "profiles", "warnings"}, which is also a job's result. The caller owns
 * it. */
json_t *ingest_result_json(const struct ingest_result *result);

/* Resolves the run and commits it, together with the end of `job` if that is not NULL. */
MUST_USE struct error *commit_run(struct pending_run *pending, const struct job *job, struct ingest_result *out);

/* The same for one report file, which adds no metric to its suite, as in LNT. Errors call the file `name`. `machines`
 * is as in a pending_run. */
MUST_USE struct error *ingest_report(const struct ingest_config *config, struct db *db, const char *path,
				     const char *name, const struct run_labels *labels, const char *machines,
				     struct ingest_result *out);

/* Why the database would refuse the run, if it would. Changes nothing. */
MUST_USE struct error *ingest_check(struct pending_run *pending);

/*
 * Puts the run's local files into the store and queues its manifest. It refuses a run that could not be stored, such as
 * the duplicate of a stored or queued one. ERR_CONFLICT also if a file is neither local nor in the store. A repeated
 * `key`, which may be NULL, gives the first job.
 */
MUST_USE struct error *ingest_queue(struct pending_run *pending, const char *key, int64_t *job_id);

/* Files to download, which together make one run: archives, reports, recordings and binaries. */
struct pull {
	struct strings urls;
	struct run_labels labels;
	const char *key;      /* A repeated key returns the first job, and retries it if it failed. May be NULL. */
	bool trusted;	      /* The URLs come from the command line, so no prefix need allow them. */
	const char *machines; /* As in a pending_run. With it, the labels must name the machine. */
	double threshold;
};

/*
 * Queues the job. ERR_DENIED unless every URL is allowed; ERR_INPUT for a malformed URL or label. If the labels name
 * the suite, the machine and the order, it also refuses as ingest_queue() does.
 */
MUST_USE struct error *ingest_queue_pull(const struct ingest_config *config, struct db *db, const struct pull *pull,
					 int64_t *job_id);

/* The handlers of the two kinds of job. */
MUST_USE struct error *ingest_run_job(const struct ingest_config *config, struct db *db, struct job *job);
MUST_USE struct error *ingest_run_pull(const struct ingest_config *config, struct db *db, struct job *job);

/* Appends the hashes of the files that a sender must bring: those that the store lacks or has only damaged. */
MUST_USE struct error *ingest_lacking(const struct store *store, struct db *db, struct hashes hashes,
				      struct hashes *out);

/* The rest is for ingest/. */

/* The options that the manifest's labels and the sender's token imply. */
MUST_USE struct error *ingest_options(const struct pending_run *pending, struct run_options *out);

/* Call these under artifacts_hold(). For a patch run, they index no file and queue no other run's repair. */

/* After pending_run_store(): unmarks those of the run's files that were noted as lost, and queues their repairs. */
MUST_USE struct error *ingest_note_lost_files_found(const struct pending_run *pending);
/* After that: tells sweeps to forget the added files, if the transaction refers to them all. */
MUST_USE struct error *ingest_withdraw_announcement(const struct pending_run *pending, struct hashes referenced);
/* Adds the ELF files to the index of build ids. */
MUST_USE struct error *ingest_index_files(struct pending_run *pending, bool uploaded);
/* Records a stored run's manifest, files and missing build ids. `settled` is as for symbol_wants_update(). */
MUST_USE struct error *ingest_keep_sources(struct pending_run *pending, int64_t run, const struct manifest *manifest,
					   struct strings resolved_ids);
