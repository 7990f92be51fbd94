/* queueing.c: runs that wait for a worker, as a manifest of stored files or as URLs to pull. */
#include "base/url.h"
#include "db/artifacts.h"
#include "db/db.h"
#include "db/queue.h"
#include "ingest/ingest.h"

/* With the queue's pauses, a full disk or a lost store may last for about half an hour. */
enum { INGEST_TRIES = 14 };

struct gathering {
	size_t profiles;
	char *first_failure;
};

static struct error *count_outcome(void *context, const char *test UNUSED, const struct profile *profile,
				   const char *error)
{
	struct gathering *gathering = context;
	gathering->profiles += profile != NULL;
	gathering->first_failure = gathering->first_failure ?: xstrdup(error);
	return NULL;
}

struct error *ingest_gather(struct intake *intake)
{
	struct gathering gathering = { 0 };
	TRY(intake_read(intake));
	struct error *err = intake_resolve(intake, (struct profile_sink){ count_outcome, &gathering });
	if (!err && !gathering.profiles && !manifest_count(intake->manifest, ROLE_REPORT))
		err = error_new(ERR_INPUT, "%s", gathering.first_failure);
	free(gathering.first_failure);
	return err ?: intake_hash(intake);
}

static struct error *check_complete(struct intake *intake, struct hashes needed)
{
	AUTO_VECTOR struct hashes given = { 0 };
	AUTO_VECTOR struct hashes others = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	vector_for_each(blob, &intake->blobs)
		vector_push(&given, blob->hash);
	vector_sort(&given, sha256_compare);
	vector_for_each(hash, &needed)
		if (!given.count || !bsearch(hash, given.items, given.count, sizeof *hash, sha256_compare))
			vector_push(&others, *hash);
	TRY(store_missing(intake->store, others, &missing));
	return missing.count
		       ? error_new(ERR_CONFLICT, "the file %s is neither in the upload nor in the store: submit again",
				   missing.items[0].text)
		       : NULL;
}

struct error *ingest_check(struct intake *intake)
{
	struct run_options options;
	if (!intake->reading)
		TRY(intake_fetch(intake, true));
	TRY(intake_read(intake));
	TRY(ingest_options(intake->manifest, &options));
	return run_check(intake->db, intake->reading->report->run, &options);
}

struct error *ingest_queue(struct intake *intake, const char *key, int64_t *job_id)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_JSON payload = manifest_json(intake->manifest);
	AUTO_VECTOR struct hashes hashes = { 0 };
	struct job_request request = { INGEST_JOB, payload, intake->manifest->name, key, .tries = INGEST_TRIES };
	bool added, checked = intake->reading;
	manifest_hashes(intake->manifest, &hashes);
	TRY(db_begin(intake->db, &transaction));
	TRY(artifacts_hold(intake->db));
	TRY(job_add(intake->db, &request, job_id, &added));
	if (!added)
		return NULL;
	/* An upload's report may be in the store alone, so it can only be read once the rest has joined it. */
	TRY(checked ? ingest_check(intake) : check_complete(intake, hashes));
	TRY(store_add(intake->store, intake->scratch, intake->blobs));
	if (!checked)
		TRY(ingest_check(intake));
	TRY(artifacts_keep_for_job(intake->db, *job_id, hashes));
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

struct error *ingest_queue_pull(const struct ingester *ingester, struct db *db, const struct pull *pull,
				int64_t *job_id)
{
	TRY(run_labels_check(&pull->labels));
	AUTO_JSON urls = json_array();
	AUTO_JSON allowed = pull->trusted ? json_null() : json_array();
	vector_for_each(url, &pull->urls) {
		TRY(pull->trusted ? url_check(*url) : url_check_allowed(*url, ingester->allowed));
		json_push(urls, json_text(*url));
	}
	/* The prefixes travel with the job, so that workers on other hosts hold redirects to them too. */
	for (size_t i = 0; !pull->trusted && i < ingester->allowed.count; i++)
		json_push(allowed, json_text(ingester->allowed.items[i]));
	AUTO_JSON payload = json_pack("{sO sO so sf}", "urls", urls, "allowed", allowed, "labels",
				      run_labels_json(&pull->labels), "threshold", pull->threshold);
	AUTO_FREE char *label = url_for_message(pull->urls.items[0]);
	return job_add(db, &(struct job_request){ PULL_JOB, payload, label, pull->key }, job_id, NULL);
}

static struct strings strings_of(const json_t *list)
{
	struct strings strings = { 0 };
	for (size_t i = 0; i < json_array_size(list); i++)
		vector_push(&strings, json_string_value(json_array_get(list, i)));
	return strings;
}

struct error *ingest_run_pull(const struct ingester *ingester, struct db *db, struct job *job)
{
	const json_t *prefixes = json_object_get(job->payload, "allowed");
	AUTO_VECTOR struct strings urls = strings_of(json_object_get(job->payload, "urls"));
	AUTO_VECTOR struct strings allowed = strings_of(prefixes);
	struct run_labels labels = run_labels_of(json_object_get(job->payload, "labels"));
	SCOPED(intake) intake = NULL;
	AUTO_INGESTED stored = { 0 };
	TRY(intake_new(ingester->store, db, manifest_new(job->label, &labels), &intake));
	intake->manifest->threshold = json_number_value(json_object_get(job->payload, "threshold"));
	intake->manifest->time = job->created;
	return error_about(intake_add_urls(intake, urls, json_is_null(prefixes) ? NULL : &allowed, 1)
				   ?: ingest_land(intake, job, &stored),
			   job->label);
}
