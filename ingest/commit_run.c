/* commit_run.c: stores a run whose files are on this host, in one transaction. */
#include "base/compression.h"
#include "base/file.h"
#include "base/process/parallel.h"
#include "db/files/artifacts.h"
#include "db/pg/db.h"
#include "db/queue.h"
#include "ingest/child/decompress.h"
#include "ingest/ingest.h"
#include "ingest/upkeep/repair.h"
#include "model/warnings.h"

enum { MOST_WARNINGS = 100 };

struct landing {
	struct run_writer *writer;
	struct names recorded; /* Tests with raw recordings, which take the place of embedded profiles. */
	json_t *warnings;
	size_t warning_count;
	char *first_failure;
	bool has_profile;
};

static void landing_clear(struct landing *landing)
{
	run_writer_free(landing->writer);
	names_clear(&landing->recorded);
	json_decref(landing->warnings);
	free(landing->first_failure);
}

static void warn(struct landing *landing, const char *test, const char *lead, const char *sentence)
{
	AUTO_FREE char *text = xasprintf("%s: %s%s", test, lead, sentence);
	if (++landing->warning_count <= MOST_WARNINGS)
		json_push(landing->warnings, json_text(text));
}

static struct error *take_profile(void *context, const char *test, const struct profile *profile, const char *error)
{
	struct landing *landing = context;
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings warnings = { 0 };
	if (profile)
		profile_warnings(profile, &arena, &warnings);
	else
		warn(landing, test, "no profile: ", error);
	vector_for_each(warning, &warnings)
		warn(landing, test, "", *warning);
	landing->has_profile |= profile != NULL;
	landing->first_failure = landing->first_failure ?: xstrdup(error);
	return run_writer_add_profile(landing->writer, test, profile, error);
}

static struct error *take_embedded(void *context, const char *test, const struct profile *profile, const char *error)
{
	struct landing *landing = context;
	return names_find(&landing->recorded, test, NULL) ? NULL : take_profile(context, test, profile, error);
}

struct error *ingest_options(const struct intake *intake, struct run_options *out)
{
	const struct manifest *manifest = intake->manifest;
	*out = (struct run_options){ .machines = intake->machines,
				     .arrival = manifest->time,
				     .has_recordings = manifest_has_recordings(manifest) && !manifest->has_no_samples };
	TRY(merge_rule_parse(manifest->labels.merge, &out->merge));
	return select_machine_parse(manifest->labels.select_machine, &out->select_machine);
}

/* What this run is the first to bring may repair older ones, and what it lacked may have come since it asked. */
static struct error *queue_repairs(const struct intake *intake, int64_t run)
{
	return repairs_queue(intake->db, intake->new_ids.list, intake->wants.count ? run : 0, NULL);
}

static struct error *store_files(void *context)
{
	struct intake *intake = context;
	TRY(intake_hash(intake));
	return intake_store(intake);
}

static struct error *keep_sources(struct intake *intake, int64_t run)
{
	TRY(ingest_note_stored(intake));
	TRY(ingest_keep_sources(intake, run, intake->manifest, (struct strings){ 0 }));
	return queue_repairs(intake, run);
}

static struct error *write_run(struct intake *intake, const struct job *job, struct landing *landing,
			       struct run_receipt *receipt)
{
	struct manifest *manifest = intake->manifest;
	struct run_options options;
	bool has_report = manifest_count(manifest, ROLE_REPORT), has_recordings = manifest_has_recordings(manifest);
	TRY(ingest_options(intake, &options));
	options.job = job ? job->id : 0;
	TRY(run_writer_begin(intake->db, intake->reading->report->run, &options, &landing->writer));
	vector_for_each(file, &manifest->files)
		if (file->test)
			names_add(&landing->recorded, file->test);
	TRY(reading_deliver(intake->reading, (struct profile_sink){ take_embedded, landing }));
	manifest_remove(manifest, ROLE_REPORT);
	struct side_work storing = { store_files, intake };
	if (has_recordings) {
		TRY(intake_resolve(intake, (struct profile_sink){ take_profile, landing }));
		if (!has_report && !landing->has_profile)
			return error_new(ERR_INPUT, "%s", landing->first_failure);
		side_work_start(&storing);
	}
	TRY(side_work_finish(&storing, run_writer_finish(landing->writer, receipt)));
	if (landing->warning_count > MOST_WARNINGS)
		json_push(landing->warnings,
			  json_sprintf("and %zu more: `show` has them all", landing->warning_count - MOST_WARNINGS));
	json_push_texts(landing->warnings, intake->warnings.list);
	if (receipt->warning)
		json_push(landing->warnings, json_text(receipt->warning));
	return has_recordings ? keep_sources(intake, receipt->run_id) : NULL;
}

struct error *ingest_land(struct intake *intake, const struct job *job, struct ingested *out)
{
	SCOPED(transaction) transaction = NULL;
	__attribute__((cleanup(landing_clear))) struct landing landing = { .warnings = json_array() };
	struct run_receipt receipt;
	TRY(intake_read(intake));
	json_push_texts(landing.warnings, intake->manifest->warnings);
	TRY(db_begin(intake->db, &transaction));
	TRY(artifacts_hold(intake->db));
	TRY(write_run(intake, job, &landing, &receipt));
	AUTO_INGESTED stored = { receipt.run_id,	TAKE(intake->reading->report->run),
				 receipt.profiles,	receipt.added_machine,
				 !receipt.replaced,	(unsigned)receipt.added_tests,
				 TAKE(landing.warnings) };
	if (job) {
		AUTO_JSON result = ingested_json(&stored);
		TRY(job_finish(intake->db, job, receipt.run_id, result));
		TRY(artifacts_keep_for_job(intake->db, job->id, (struct hashes){ 0 }));
	}
	TRY(db_commit(TAKE(transaction)));
	/* A run or symbols that were committed at the same moment could not see this run, which is stored either way.
	 */
	error_free(queue_repairs(intake, receipt.run_id));
	*out = stored;
	stored = (struct ingested){ 0 };
	return NULL;
}

struct error *ingest_report(const struct ingester *ingester, struct db *db, const char *path, const char *name,
			    const struct run_labels *labels, const char *machines, struct ingested *out)
{
	SCOPED(intake) intake = NULL;
	TRY(intake_new(ingester->store, db, manifest_new(name, labels), &intake));
	intake->machines = machines;
	AUTO_FREE char *folder = scratch_new_path(intake->scratch);
	AUTO_FREE char *plain = file_is_compressed(path) ? path_join(folder, "report") : NULL;
	SCOPED(decompressor) decompressor = decompressor_new(0);
	if (plain)
		TRY(error_wrap(decompress_file(decompressor, path, plain), "%s", name));
	manifest_add(intake->manifest, ROLE_REPORT, name, plain ?: path);
	return ingest_land(intake, NULL, out);
}

json_t *ingested_json(const struct ingested *ingested)
{
	const struct run *run = ingested->run;
	return json_pack("{sI so so sI sI sO}", "run", (json_int_t)ingested->run_id, "machine", json_text(run->machine),
			 "order", json_text(run->order), "tests", (json_int_t)run->tests.count, "profiles",
			 (json_int_t)ingested->profiles, "warnings", ingested->warnings);
}

void ingested_clear(struct ingested *ingested)
{
	run_free(ingested->run);
	json_decref(ingested->warnings);
	*ingested = (struct ingested){ 0 };
}
