#include "ingest/upkeep/repair.h"

#include "base/file.h"
#include "base/log.h"
#include "db/files/artifacts.h"
#include "db/files/lost_files.h"
#include "db/locks.h"
#include "db/queue.h"
#include "db/renames/old_names.h"
#include "ingest/child/symbol_search.h"

struct error *repairs_queue(struct db *db, struct strings build_ids, int64_t run, size_t *count)
{
	AUTO_VECTOR struct id_list runs = { 0 };
	if (build_ids.count || run)
		TRY(symbol_wants_due(db, build_ids, run, &runs));
	vector_for_each(due, &runs) {
		AUTO_JSON payload = json_pack("{sI}", "run", (json_int_t)*due);
		AUTO_FREE char *label = xasprintf("new symbols for run %" PRId64, *due);
		struct job_request request = {
			.kind = REPAIR_JOB, .payload = payload, .label = label, .housekeeping = true, .coalesce = true
		};
		TRY(job_add(db, &request, NULL, NULL));
	}
	if (count)
		*count = runs.count;
	return NULL;
}

struct error *repairs_queue_found(struct db *db, struct hashes hashes)
{
	AUTO_VECTOR struct hashes found = { 0 };
	AUTO_NAMES ids = { 0 };
	TRY(lost_files_found(db, hashes, &found));
	if (found.count)
		TRY(symbol_wants_waiting_for(db, found, &ids));
	return repairs_queue(db, ids.list, 0, NULL);
}

/* Old recorders pad a short build id with zeros. The caller frees it. */
static char *without_padding(const char *build_id)
{
	size_t length = strlen(build_id);
	while (length && build_id[length - 1] == '0')
		length--;
	return xstrndup(build_id, length);
}

static void copy_entry(const struct manifest_file *file, struct manifest *to)
{
	struct manifest_file *copy = manifest_add(to, file->role, file->name, NULL);
	copy->test = arena_text(&to->arena, file->test);
	copy->hash = file->hash;
	copy->packed = file->packed;
}

/* The recordings of the plan's tests but for the `lost` ones, with the symbols that they may need. */
static struct manifest *planned_part(const struct manifest *whole, const struct repair_plan *plan,
				     const struct names *lost)
{
	struct manifest *part = manifest_new(whole->name, &whole->labels);
	AUTO_NAMES ids = { 0 };
	AUTO_NAMES recordings = { 0 };
	part->threshold = whole->threshold;
	names_add(&ids, "");
	vector_for_each(id, &plan->used_ids.list) {
		AUTO_FREE char *bare = without_padding(*id);
		names_add(&ids, bare);
	}
	vector_for_each(file, &whole->files)
		if (role_is_recording(file->role) && names_find(&plan->tests, file->test, NULL) &&
		    !names_find(lost, file->test, NULL))
			names_add(&recordings, file->name);
	vector_for_each(file, &whole->files) {
		AUTO_FREE char *key = file->role == ROLE_SYMBOLS
					      ? without_padding(symbol_search_build_id(file->name).text)
				      : file->role == ROLE_PART ? path_folder(file->name)
								: xstrdup(file->name);
		if (names_find(file->role == ROLE_SYMBOLS ? &ids : &recordings, key, NULL))
			copy_entry(file, part);
	}
	return part;
}

/* Adds the tests of the plan whose recordings the store has lost, and notes those files. */
static struct error *find_lost_tests(const struct store *store, struct db *db, const struct manifest *whole,
				     const struct repair_plan *plan, struct names *tests)
{
	AUTO_VECTOR struct hashes hashes = { 0 };
	AUTO_VECTOR struct hashes lost = { 0 };
	AUTO_NAMES seen = { 0 };
	vector_for_each(file, &whole->files)
		if (file->role == ROLE_RECORDING && names_find(&plan->tests, file->test, NULL) &&
		    names_add(&seen, file->hash.text) == hashes.count)
			vector_push(&hashes, file->hash);
	TRY(store_unusable(store, hashes, &lost));
	vector_sort(&lost, sha256_compare);
	vector_for_each(file, &whole->files)
		if (file->role == ROLE_RECORDING && hashes_contain(lost, &file->hash))
			names_add(tests, file->test);
	return lost_files_note(db, lost);
}

/* A recording that cannot be read now keeps the profile that it has. */
static struct error *take_repaired(void *writer, const char *test, const struct profile *profile,
				   const char *error UNUSED)
{
	return profile ? run_writer_add_profile(writer, test, profile, NULL) : NULL;
}

static struct error *resolve_again(struct pending_run *pending, int64_t run_id)
{
	SCOPED(run) run = run_new();
	SCOPED(run_writer) writer = NULL;
	run->id = run_id;
	TRY(run_writer_reopen(pending->db, run, &writer));
	TRY(pending_run_resolve(pending, (struct profile_sink){ .take = take_repaired, .context = writer }));
	TRY(pending_run_hash(pending));
	return run_writer_finish(writer, NULL);
}

/* A stored manifest keeps the names that its tests had when the run was stored. */
static struct error *parse_with_present_names(struct db *db, int64_t run, const json_t *stored, struct manifest **out)
{
	AUTO_NAME_MAP renamed = { 0 };
	TRY(old_names_since_run(db, run, &renamed));
	TRY(manifest_parse(stored, out));
	vector_for_each(file, &(*out)->files)
		file->test = arena_text(&(*out)->arena, name_map_apply(&renamed, file->test));
	return NULL;
}

static struct error *repair(const struct store *store, struct db *db, int64_t run, const json_t *stored,
			    const struct repair_plan *plan)
{
	SCOPED(manifest) whole = NULL;
	SCOPED(manifest) renamed = NULL;
	SCOPED(pending_run) pending = NULL;
	AUTO_NAMES lost = { 0 };
	TRY(manifest_parse(stored, &whole));
	TRY(parse_with_present_names(db, run, stored, &renamed));
	TRY(find_lost_tests(store, db, renamed, plan, &lost));
	if (lost.list.count)
		log_warning("run %" PRId64
			    ": the store has lost the recordings of %zu of the tests to repair: see `db check`",
			    run, lost.list.count);
	TRY(pending_run_new(store, db, planned_part(renamed, plan, &lost), &pending));
	pending->is_repair = true;
	size_t listed = pending->manifest->files.count;
	if (manifest_has_recordings(pending->manifest))
		TRY(pending_run_fetch(pending, false) ?: resolve_again(pending, run));
	for (size_t i = listed; i < pending->manifest->files.count; i++)
		copy_entry(&pending->manifest->files.items[i], whole);
	/*
	 * All of the plan's files count as tried, even if the resolver never asked, so that none causes a second
	 * repair.
	 */
	vector_for_each(hash, &plan->files)
		vector_push(&pending->offered, *hash);
	/* The wants stay due for the lost tests, which are repaired once their recordings are back. */
	return ingest_keep_sources(pending, run, whole, lost.list.count ? (struct strings){ 0 } : plan->due_ids.list);
}

struct error *repair_run_job(const struct ingest_config *config, struct db *db, struct job *job)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_JSON stored = NULL;
	__attribute__((cleanup(repair_plan_clear))) struct repair_plan plan = { 0 };
	int64_t run = json_get_integer(job->payload, "run");
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(lock_for_writing(db));
	TRY(artifacts_lock_manifest(db, run, &stored));
	TRY(repair_plan_load(db, run, &plan));
	if (stored && plan.files.count)
		TRY(error_wrap(repair(config->store, db, run, stored, &plan), "repairing run %" PRId64, run));
	TRY(job_finish(db, job, 0, NULL));
	return db_commit(TAKE(transaction));
}
