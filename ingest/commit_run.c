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

struct commit_state {
	struct run_writer *writer;
	struct names recorded_tests; /* Tests with raw recordings, which take the place of embedded profiles. */
	struct warning_list warnings;
	size_t profile_warning_count;
	char *first_failure;
	bool has_profile;
};

static void commit_state_clear(struct commit_state *state)
{
	run_writer_free(state->writer);
	names_clear(&state->recorded_tests);
	warning_list_clear(&state->warnings);
	free(state->first_failure);
}

static void warn_about_profile(struct commit_state *state, const char *test, const char *prefix, const char *sentence)
{
	if (++state->profile_warning_count <= MOST_WARNINGS)
		warning_list_add(&state->warnings, "%s: %s%s", test, prefix, sentence);
}

static struct error *take_profile(void *context, const char *test, const struct profile *profile, const char *error)
{
	struct commit_state *state = context;
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings warnings = { 0 };
	if (profile) {
		struct profile stored = *profile;
		stored.is_stored = true;
		profile_warnings(&stored, &arena, &warnings);
	} else {
		warn_about_profile(state, test, "no profile: ", error);
	}
	vector_for_each(warning, &warnings)
		warn_about_profile(state, test, "", *warning);
	/* An empty profile's notes may say why it is empty. */
	if (profile && !profile_has_cost(profile))
		vector_for_each(note, &profile->notes)
			warn_about_profile(state, test, "", *note);
	state->has_profile |= profile != NULL;
	state->first_failure = state->first_failure ?: xstrdup(error);
	return run_writer_add_profile(state->writer, test, profile, error);
}

static struct error *take_embedded_profile(void *context, const char *test, const struct profile *profile,
					   const char *error)
{
	struct commit_state *state = context;
	return names_find(&state->recorded_tests, test, NULL) ? NULL : take_profile(context, test, profile, error);
}

struct error *ingest_options(const struct pending_run *pending, struct run_options *out)
{
	const struct manifest *manifest = pending->manifest;
	*out = (struct run_options){ .machines = pending->machines,
				     .arrival = manifest->time,
				     .has_recordings = manifest_has_recordings(manifest) && !manifest->has_no_samples };
	out->adds_metrics = !pending->refuses_new_metrics;
	if (pending->report_child)
		out->described_metrics = pending->report_child->report->described_metrics;
	return run_labels_options(&manifest->labels, out);
}

/* This run's new binaries may repair older runs, and binaries that it lacked may have arrived while it was resolved. */
static struct error *queue_repairs(const struct pending_run *pending, int64_t run)
{
	return repairs_queue(pending->db, pending->new_ids.list, pending->wants.count ? run : 0, NULL);
}

static struct error *store_files(void *context)
{
	struct pending_run *pending = context;
	TRY(pending_run_hash(pending));
	return pending_run_store(pending);
}

static struct error *keep_sources(struct pending_run *pending, int64_t run)
{
	TRY(ingest_note_lost_files_found(pending));
	TRY(ingest_keep_sources(pending, run, pending->manifest, (struct strings){ 0 }));
	return queue_repairs(pending, run);
}

static struct error *write_run(struct pending_run *pending, const struct job *job, struct commit_state *state,
			       struct run_receipt *receipt)
{
	struct manifest *manifest = pending->manifest;
	struct run_options options;
	bool has_report = manifest_count(manifest, ROLE_REPORT), has_recordings = manifest_has_recordings(manifest);
	TRY(ingest_options(pending, &options));
	options.job = job ? job->id : 0;
	TRY(run_writer_begin(pending->db, pending->report_child->report->run, &options, &state->writer));
	vector_for_each(file, &manifest->files)
		if (file->test)
			names_add(&state->recorded_tests, file->test);
	TRY(report_child_deliver_profiles(pending->report_child,
					  (struct profile_sink){ .take = take_embedded_profile, .context = state }));
	manifest_remove(manifest, ROLE_REPORT);
	struct side_work storing = { .run = store_files, .context = pending };
	if (has_recordings) {
		TRY(pending_run_resolve(pending, (struct profile_sink){ .take = take_profile, .context = state }));
		if (!has_report && !state->has_profile)
			return error_new(ERR_INPUT, "%s", state->first_failure);
		side_work_start(&storing);
	}
	TRY(side_work_finish(&storing, run_writer_finish(state->writer, receipt)));
	if (state->profile_warning_count > MOST_WARNINGS)
		warning_list_add(&state->warnings, "and %zu more: `show` has them all",
				 state->profile_warning_count - MOST_WARNINGS);
	warning_list_add_all(&state->warnings, pending->warnings.list);
	warning_list_add_all(&state->warnings, receipt->metric_warnings);
	if (receipt->warning)
		warning_list_add(&state->warnings, "%s", receipt->warning);
	if (receipt->order_warning)
		warning_list_add(&state->warnings, "%s", receipt->order_warning);
	if (receipt->rename_warning)
		warning_list_add(&state->warnings, "%s", receipt->rename_warning);
	vector_for_each(file, &manifest->files)
		file->test = arena_text(&manifest->arena, run_writer_stored_name(state->writer, file->test));
	return has_recordings ? keep_sources(pending, receipt->run_id) : NULL;
}

struct error *commit_run(struct pending_run *pending, const struct job *job, struct ingest_result *out)
{
	SCOPED(transaction) transaction = NULL;
	__attribute__((cleanup(commit_state_clear))) struct commit_state state = { 0 };
	struct run_receipt receipt;
	TRY(pending_run_read(pending));
	warning_list_add_all(&state.warnings, pending->manifest->warnings);
	TRY(db_begin(pending->db, &transaction));
	TRY(artifacts_hold(pending->db));
	TRY(write_run(pending, job, &state, &receipt));
	AUTO_INGEST_RESULT result = {
		.run_id = receipt.run_id,
		.run = TAKE(pending->report_child->report->run),
		.profiles = receipt.profiles,
		.added_machines = receipt.added_machine,
		.added_runs = !receipt.replaced,
		.added_tests = (unsigned)receipt.added_tests,
		.warnings = state.warnings,
	};
	state.warnings = (struct warning_list){ 0 };
	if (job) {
		AUTO_JSON job_result = ingest_result_json(&result);
		TRY(job_finish(pending->db, job, receipt.run_id, job_result));
		TRY(artifacts_release_job(pending->db, job->id, receipt.run_id));
	}
	TRY(db_commit(TAKE(transaction)));
	/* Again, for transactions that overlapped this one. The run is stored by now, so a failure is ignored. */
	error_free(queue_repairs(pending, receipt.run_id));
	*out = result;
	result = (struct ingest_result){ 0 };
	return NULL;
}

struct error *ingest_report(const struct ingest_config *config, struct db *db, const char *path, const char *name,
			    const struct run_labels *labels, const char *machines, struct ingest_result *out)
{
	SCOPED(pending_run) pending = NULL;
	TRY(pending_run_new(config->store, db, manifest_new(name, labels), &pending));
	pending->machines = machines;
	pending->refuses_new_metrics = true;
	AUTO_FREE char *folder = scratch_new_path(pending->scratch);
	AUTO_FREE char *plain = file_is_compressed(path) ? path_join(folder, "report") : NULL;
	SCOPED(decompressor) decompressor = decompressor_new(0);
	if (plain)
		TRY(error_wrap(decompress_file(decompressor, path, plain), "%s", name));
	manifest_add(pending->manifest, ROLE_REPORT, name, plain ?: path);
	return commit_run(pending, NULL, out);
}

json_t *ingest_result_json(const struct ingest_result *result)
{
	const struct run *run = result->run;
	return json_pack("{sI so so so sI sI so}", "run", (json_int_t)result->run_id, "machine",
			 json_text(run->machine), "branch", json_text(run->branch), "order", json_text(run->order),
			 "tests", (json_int_t)run->tests.count, "profiles", (json_int_t)result->profiles, "warnings",
			 warnings_json(result->warnings.texts));
}

void ingest_result_clear(struct ingest_result *result)
{
	run_free(result->run);
	warning_list_clear(&result->warnings);
	*result = (struct ingest_result){ 0 };
}
