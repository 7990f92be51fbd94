/* ingest_job.c: runs that wait for a worker as a manifest of stored files. */
#include "db/files/artifacts.h"
#include "db/pg/db.h"
#include "db/queue.h"
#include "ingest/ingest.h"

/* With the queue's pauses, a full disk or a lost store may last for about half an hour. */
enum { INGEST_TRIES = 14 };

/* The store must have every file that the intake does not bring. */
static struct error *check_complete(struct intake *intake, struct hashes needed)
{
	AUTO_VECTOR struct hashes given = { 0 };
	AUTO_VECTOR struct hashes others = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	intake_hashes(intake, BLOB_LOCAL, &given);
	hashes_without(needed, given, &others);
	TRY(store_missing(intake->store, others, &missing));
	return missing.count
		       ? error_new(ERR_CONFLICT, "the file %s is neither in the upload nor in the store: submit again",
				   missing.items[0].text)
		       : NULL;
}

/* With a job, it also holds the run's place for that. */
static struct error *check_run(struct intake *intake, int64_t job)
{
	struct run_options options;
	struct run_receipt receipt;
	if (!intake->reading)
		TRY(intake_fetch(intake, true));
	/* A bot has printed its own warnings, but knows nothing of the suite. */
	size_t known = intake->manifest->warnings.count;
	TRY(intake_read(intake));
	for (size_t i = known; i < intake->manifest->warnings.count; i++)
		names_add(&intake->warnings, intake->manifest->warnings.items[i]);
	TRY(ingest_options(intake, &options));
	options.is_queueing = true;
	options.job = job;
	TRY(run_check(intake->db, intake->reading->report->run, &options, &receipt));
	if (receipt.warning)
		names_add(&intake->warnings, receipt.warning);
	return NULL;
}

struct error *ingest_check(struct intake *intake)
{
	return check_run(intake, 0);
}

struct error *ingest_queue(struct intake *intake, const char *key, int64_t *job_id)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_JSON payload = manifest_json(intake->manifest);
	AUTO_VECTOR struct hashes hashes = { 0 };
	struct job_request request = { INGEST_JOB, payload, intake->manifest->name, key, .tries = INGEST_TRIES };
	bool added;
	manifest_hashes(intake->manifest, &hashes);
	TRY(db_begin(intake->db, &transaction));
	TRY(artifacts_hold(intake->db));
	TRY(job_add(intake->db, &request, job_id, &added));
	if (!added)
		return NULL;
	/* An upload's report may be in the store alone, so it can only be read once the rest has joined it. */
	if (intake->reading)
		TRY(ingest_check(intake));
	TRY(check_complete(intake, hashes));
	TRY(intake_store(intake));
	TRY(ingest_note_stored(intake));
	TRY(artifacts_keep_for_job(intake->db, *job_id, hashes));
	TRY(check_run(intake, *job_id));
	return db_commit(TAKE(transaction));
}

struct error *ingest_run_job(const struct ingester *ingester, struct db *db, struct job *job)
{
	struct manifest *manifest = NULL;
	SCOPED(intake) intake = NULL;
	AUTO_INGESTED stored = { 0 };
	TRY(manifest_parse(job->payload, &manifest));
	TRY(intake_new(ingester->store, db, manifest, &intake));
	return error_about(intake_fetch(intake, false) ?: ingest_land(intake, job, &stored), manifest->name);
}
