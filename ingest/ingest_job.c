/* ingest_job.c: runs that wait for a worker as a manifest of stored files. */
#include "db/files/artifacts.h"
#include "db/pg/db.h"
#include "db/queue.h"
#include "ingest/ingest.h"

/* With the queue's pauses, a full disk or a lost store may last for about half an hour. */
enum { INGEST_TRIES = 14 };

/* The store must have every file that is not local. */
static struct error *check_complete(struct pending_run *pending, struct hashes needed)
{
	AUTO_VECTOR struct hashes given = { 0 };
	AUTO_VECTOR struct hashes others = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	pending_run_hashes(pending, BLOB_LOCAL, &given);
	hashes_without(needed, given, &others);
	TRY(store_missing(pending->store, others, &missing));
	return missing.count
		       ? error_new(ERR_CONFLICT, "the file %s is neither in the upload nor in the store: submit again",
				   missing.items[0].text)
		       : NULL;
}

/* With a job, it also reserves the run's suite, machine and order for that job. */
static struct error *check_run(struct pending_run *pending, int64_t job)
{
	struct run_options options;
	struct run_receipt receipt;
	if (!pending->report_child)
		TRY(pending_run_fetch(pending, true));
	/*
	 * The bot has printed the manifest's warnings. Only those that this reading adds, which need the suite, are
	 * passed on.
	 */
	size_t known = pending->manifest->warnings.count;
	TRY(pending_run_read(pending));
	for (size_t i = known; i < pending->manifest->warnings.count; i++)
		names_add(&pending->warnings, pending->manifest->warnings.items[i]);
	TRY(ingest_options(pending, &options));
	options.is_queueing = true;
	options.job = job;
	TRY(run_check(pending->db, pending->report_child->report->run, &options, &receipt));
	vector_for_each(warning, &receipt.metric_warnings)
		names_add(&pending->warnings, *warning);
	if (receipt.warning)
		names_add(&pending->warnings, receipt.warning);
	return NULL;
}

struct error *ingest_check(struct pending_run *pending)
{
	return check_run(pending, 0);
}

struct error *ingest_queue(struct pending_run *pending, const char *key, int64_t *job_id)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_JSON payload = manifest_json(pending->manifest);
	AUTO_VECTOR struct hashes hashes = { 0 };
	struct job_request request = { .kind = INGEST_JOB,
				       .payload = payload,
				       .label = pending->manifest->name,
				       .key = key,
				       .tries = INGEST_TRIES };
	bool added;
	manifest_hashes(pending->manifest, &hashes);
	TRY(db_begin(pending->db, &transaction));
	TRY(artifacts_hold(pending->db));
	TRY(job_add(pending->db, &request, job_id, &added));
	if (!added)
		return NULL;
	TRY(check_complete(pending, hashes));
	/*
	 * An early check keeps a refused run's files out of the store. The final check takes a lock, so it comes last.
	 */
	TRY(ingest_check(pending));
	TRY(pending_run_store(pending));
	TRY(ingest_note_lost_files_found(pending));
	TRY(artifacts_keep_for_job(pending->db, *job_id, hashes));
	TRY(ingest_withdraw_announcement(pending, hashes));
	TRY(check_run(pending, *job_id));
	return db_commit(TAKE(transaction));
}

struct error *ingest_run_job(const struct ingest_config *config, struct db *db, struct job *job)
{
	struct manifest *manifest = NULL;
	SCOPED(pending_run) pending = NULL;
	AUTO_INGEST_RESULT stored = { 0 };
	TRY(manifest_parse(job->payload, &manifest));
	TRY(pending_run_new(config->store, db, manifest, &pending));
	return error_about(pending_run_fetch(pending, false) ?: commit_run(pending, job, &stored), manifest->name);
}
