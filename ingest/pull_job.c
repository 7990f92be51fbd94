/* pull_job.c: runs that wait for a worker as URLs to download. */
#include <assert.h>

#include "base/net/url.h"
#include "db/pg/db.h"
#include "db/queue.h"
#include "db/runs/run_place.h"
#include "db/suites.h"
#include "ingest/ingest.h"

/* Reserves the run's suite, machine and order for the job, unless the labels leave one of them to the report. */
static struct error *reserve_place(struct db *db, const struct pull *pull, int64_t job)
{
	const struct run_labels *labels = &pull->labels;
	struct run_options options = { .job = job, .is_queueing = true, .has_recordings = true };
	bool is_only_suite = false;
	if (!labels->suite)
		TRY(suite_is_only_default(db, &is_only_suite));
	TRY(run_labels_options(labels, &options));
	SCOPED(run) run = run_new();
	run_labels_apply(labels, run);
	if (!labels->machine || !(labels->order || labels->try_label) || !(labels->suite || is_only_suite) ||
	    options.select_machine == SELECT_SPLIT) {
		run_settle_patch(run);
		return job_name_run(db, job, run);
	}
	struct run_receipt receipt;
	return run_check(db, run, &options, &receipt);
}

struct error *ingest_queue_pull(const struct ingest_config *config, struct db *db, const struct pull *pull,
				int64_t *job_id)
{
	assert(pull->labels.machine || !pull->machines);
	TRY(run_labels_check(&pull->labels));
	TRY(machine_check_allowed(pull->labels.machine, pull->machines));
	AUTO_JSON urls = json_array();
	AUTO_JSON allowed = pull->trusted ? json_null() : json_array();
	vector_for_each(url, &pull->urls) {
		TRY(pull->trusted ? url_check(*url) : error_wrap(url_check_allowed(*url, config->allowed), "url"));
		json_push(urls, json_text(*url));
	}
	/* The prefixes are stored with the job, so that a worker on another host can check redirects against them. */
	if (!pull->trusted)
		json_push_texts(allowed, config->allowed);
	AUTO_JSON payload = json_pack("{sO sO so sf}", "urls", urls, "allowed", allowed, "labels",
				      run_labels_json(&pull->labels), "threshold", pull->threshold);
	AUTO_FREE char *label = url_for_message(pull->urls.items[0]);
	SCOPED(transaction) transaction = NULL;
	bool added;
	TRY(db_begin(db, &transaction));
	TRY(job_add(db, &(struct job_request){ .kind = PULL_JOB, .payload = payload, .label = label, .key = pull->key },
		    job_id, &added));
	/* A repeated request retries a failed job, since the sender has usually fixed the cause by then. */
	SCOPED(error) not_retried = added ? NULL : job_retry(db, *job_id);
	TRY(error_is(not_retried, ERR_CONFLICT) ? NULL : TAKE(not_retried) ?: reserve_place(db, pull, *job_id));
	return db_commit(TAKE(transaction));
}

static struct strings strings_of(const json_t *list)
{
	struct strings strings = { 0 };
	for (size_t i = 0; i < json_array_size(list); i++)
		vector_push(&strings, json_string_value(json_array_get(list, i)));
	return strings;
}

static struct error *commit_during_turn(const struct ingest_config *config, struct pending_run *pending,
					const struct job *job)
{
	AUTO_INGEST_RESULT stored = { 0 };
	TRY(turn_begin(config->turns));
	struct error *err = commit_run(pending, job, &stored);
	turn_end(config->turns);
	return err;
}

struct error *ingest_run_pull(const struct ingest_config *config, struct db *db, struct job *job)
{
	const json_t *prefixes = json_object_get(job->payload, "allowed");
	AUTO_VECTOR struct strings urls = strings_of(json_object_get(job->payload, "urls"));
	AUTO_VECTOR struct strings allowed = strings_of(prefixes);
	struct run_labels labels = run_labels_of(json_object_get(job->payload, "labels"));
	SCOPED(pending_run) pending = NULL;
	TRY(pending_run_new(config->store, db, manifest_new(job->label, &labels), &pending));
	pending->manifest->threshold = json_number_value(json_object_get(job->payload, "threshold"));
	pending->manifest->time = job->created;
	return error_about(pending_run_add_urls(pending, urls, json_is_null(prefixes) ? NULL : &allowed, 1)
				   ?: commit_during_turn(config, pending, job),
			   job->label);
}
