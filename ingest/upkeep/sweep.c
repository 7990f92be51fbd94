#include "ingest/upkeep/sweep.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/http_client.h"
#include "base/process/interrupt.h"
#include "db/files/released_files.h"
#include "db/files/symbol_index.h"
#include "db/queue.h"
#include "db/runs/cleanup.h"

enum { TRIES = 3, FILES_UNDER_ONE_LOCK = 250 };
/* How often a sweep that has the lock asks whether a writer needs it. */
#define ASK_SECONDS 0.002

struct sweep {
	struct db *db;
	const struct store *store;
	const struct sweep_opts *opts;
	double waited;
	struct sweep_result result;
};

/*
 * Appends the files that it has removed, until a writer needs the lock. Asking also shows that the lock is still held.
 */
static struct error *remove_until_needed(struct sweep *sweep, struct hashes unused, struct hashes *removed)
{
	double next_question = 0;
	vector_for_each(hash, &unused) {
		if (clock_steady() >= next_question) {
			bool writer_waits;
			TRY(artifacts_writer_waits(sweep->db, &writer_waits));
			if (writer_waits)
				break;
			next_question = clock_steady() + ASK_SECONDS;
		}
		TRY(store_remove(sweep->store, hash));
		vector_push(removed, *hash);
	}
	return NULL;
}

/*
 * Takes some files off *left, if the lock is free: those that it removes, and those that a run has come to use. The
 * ages leave out runs_before: those runs have released their files already, and one that has come since must keep them.
 */
static struct error *remove_some(struct sweep *sweep, struct hashes *left, struct hashes *removed)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_VECTOR struct hashes unused = { 0 };
	bool locked;
	TRY(db_begin(sweep->db, &transaction));
	TRY(artifacts_try_lock(sweep->db, &locked));
	if (!locked)
		return NULL;
	size_t count = MIN(left->count, (size_t)FILES_UNDER_ONE_LOCK), before = removed->count;
	struct hashes some = { .items = left->items + left->count - count, .count = count };
	TRY(artifacts_unused(sweep->db, some, (struct artifact_ages){ .uploads_before = sweep->opts->binaries_before },
			     &unused));
	TRY(symbol_index_forget(sweep->db, unused));
	SCOPED(error) err = remove_until_needed(sweep, unused, removed);
	left->count -= count;
	for (size_t i = removed->count - before; i < unused.count; i++)
		vector_push(left, unused.items[i]);
	TRY(db_commit(TAKE(transaction)));
	return TAKE(err);
}

static struct error *wait_for_writers(struct sweep *sweep, unsigned attempt)
{
	double pause = clock_backoff(attempt, 0.002, 0.05);
	log_progress("waiting for a backup, or for the runs that are being stored");
	clock_sleep(pause);
	sweep->waited += pause;
	sweep->result.is_unfinished = sweep->opts->most_wait > 0 && sweep->waited > sweep->opts->most_wait;
	return interrupt_check();
}

/* Replaces *unused with those that were removed. */
static struct error *remove_unused(struct sweep *sweep, struct hashes *unused)
{
	AUTO_VECTOR struct hashes left = *unused;
	*unused = (struct hashes){ 0 };
	for (unsigned faults = 0, waits = 0; left.count && !sweep->result.is_unfinished;) {
		size_t before = left.count;
		SCOPED(error) err = remove_some(sweep, &left, unused);
		if (left.count < before)
			faults = waits = 0;
		if (err && (!error_is(err, ERR_TRANSIENT) || ++faults >= TRIES))
			return TAKE(err);
		if (err)
			TRY(http_pause_after(err, faults));
		else if (left.count == before)
			TRY(wait_for_writers(sweep, ++waits));
	}
	return NULL;
}

/* A look without the lock first, so that it is taken only where there is something to remove. */
static struct error *find_unused(const struct sweep *sweep, struct hashes hashes, struct hashes *unused)
{
	struct artifact_ages ages = { .runs_before = sweep->opts->recordings_before,
				      .uploads_before = sweep->opts->binaries_before };
	return interrupt_check() ?: artifacts_unused(sweep->db, hashes, ages, unused);
}

/* `entries` has the sizes of those that the store has. */
static struct error *remove_and_count(struct sweep *sweep, struct hashes *unused, const struct store_entry *entries,
				      size_t count)
{
	if (!sweep->opts->dry_run)
		TRY(remove_unused(sweep, unused));
	vector_sort(unused, sha256_compare);
	for (size_t i = 0; i < count; i++) {
		if (hashes_contain(*unused, &entries[i].hash)) {
			sweep->result.blobs++;
			sweep->result.bytes += entries[i].size;
		}
	}
	log_progress("sweeping the store: %" PRIu64 " unused files", sweep->result.blobs);
	return NULL;
}

static struct error *sweep_listed(void *context, const struct store_entry *entries, size_t count)
{
	AUTO_VECTOR struct hashes all = store_entry_hashes(entries, count);
	AUTO_VECTOR struct hashes unused = { 0 };
	TRY(find_unused(context, all, &unused));
	return remove_and_count(context, &unused, entries, count);
}

/*
 * Files that the store lacks go through the lock too, since a writer that has announced them may be about to add them.
 */
static struct error *sweep_released(struct sweep *sweep, struct sweep_candidates *candidates)
{
	while (!sweep->result.is_unfinished) {
		AUTO_VECTOR struct hashes hashes = { 0 };
		AUTO_VECTOR struct hashes unused = { 0 };
		AUTO_VECTOR struct store_entries entries = { 0 };
		TRY(sweep_candidates_next(candidates, &hashes));
		if (!hashes.count)
			break;
		TRY(find_unused(sweep, hashes, &unused));
		TRY(store_measure(sweep->store, unused, &entries));
		TRY(remove_and_count(sweep, &unused, entries.items, entries.count));
	}
	return NULL;
}

struct error *store_sweep(struct db *db, const struct store *store, const struct sweep_opts *opts,
			  struct sweep_result *out)
{
	struct sweep sweep = { .db = db, .store = store, .opts = opts };
	__attribute__((cleanup(sweep_candidates_close))) struct sweep_candidates candidates = { 0 };
	struct artifact_ages ages = { .runs_before = opts->dry_run ? opts->recordings_before : 0,
				      .uploads_before = opts->binaries_before };
	TRY(artifacts_release_old_runs(db, opts->recordings_before, opts->dry_run, &sweep.result.runs_released));
	TRY(sweep_candidates_open(db, ages, &candidates));
	bool lists_store =
		opts->extent == SWEEP_WHOLE_STORE || (opts->extent == SWEEP_IF_UNKNOWN && candidates.note_of_all);
	if (lists_store)
		TRY(store_list(store, sweep_listed, &sweep));
	if (!lists_store || !opts->dry_run)
		TRY(sweep_released(&sweep, &candidates));
	if (!opts->dry_run && !sweep.result.is_unfinished)
		TRY(sweep_candidates_finish(&candidates, lists_store));
	*out = sweep.result;
	return NULL;
}

struct error *cleanup_run_job(const struct ingest_config *config, struct db *db, struct job *job)
{
	struct sweep_result swept;
	TRY(cleanup_rows(db));
	if (cleanup_scope_of(job->payload) == CLEANUP_ROWS)
		return NULL;
	return store_sweep(db, config->store, &(struct sweep_opts){ .extent = SWEEP_RELEASED }, &swept);
}
