#include "ingest/sweep.h"

#include "base/log.h"
#include "db/artifacts.h"
#include "db/db.h"

enum { REMOVED_AT_ONCE = 32 };

struct sweep {
	struct db *db;
	const struct store *store;
	const struct sweep_opts *opts;
	struct sweep_result result;
};

/* The ages leave out runs_before: those runs have let go already, and one that has come since must keep its blobs. */
static struct error *remove_if_still_unused(struct sweep *sweep, struct hashes seemed, struct hashes *removed)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_VECTOR struct hashes unused = { 0 };
	TRY(db_begin(sweep->db, &transaction));
	struct artifact_ages ages = { .uploads_before = sweep->opts->binaries_before };
	TRY(artifacts_claim_unused(sweep->db, seemed, ages, &unused));
	vector_for_each(hash, &unused) {
		/* A lost connection has lost the lock too. */
		TRY(artifacts_hold(sweep->db));
		TRY(store_remove(sweep->store, hash));
		vector_push(removed, *hash);
	}
	return db_commit(TAKE(transaction));
}

/* A few at a time, since writers wait meanwhile and a remote store takes a request for each. Replaces *unused. */
static struct error *remove_unused(struct sweep *sweep, struct hashes *unused)
{
	AUTO_VECTOR struct hashes seemed = *unused;
	*unused = (struct hashes){ 0 };
	for (size_t at = 0; at < seemed.count; at += REMOVED_AT_ONCE) {
		struct hashes some = { seemed.items + at, MIN(seemed.count - at, (size_t)REMOVED_AT_ONCE) };
		TRY(remove_if_still_unused(sweep, some, unused));
	}
	return NULL;
}

static struct error *sweep_batch(void *context, const struct store_entry *entries, size_t count)
{
	struct sweep *sweep = context;
	AUTO_VECTOR struct hashes all = { 0 };
	for (size_t i = 0; i < count; i++)
		vector_push(&all, entries[i].hash);

	/* A look without the lock first, so that writers are held up only where there is something to remove. */
	AUTO_VECTOR struct hashes unused = { 0 };
	struct artifact_ages ages = { sweep->opts->recordings_before, sweep->opts->binaries_before };
	TRY(artifacts_unused(sweep->db, all, ages, &unused));
	if (!sweep->opts->dry_run)
		TRY(remove_unused(sweep, &unused));

	vector_sort(&unused, sha256_compare);
	for (size_t i = 0; unused.count && i < count; i++) {
		if (bsearch(&entries[i].hash, unused.items, unused.count, sizeof *unused.items, sha256_compare)) {
			sweep->result.blobs++;
			sweep->result.bytes += entries[i].size;
		}
	}
	log_progress("sweeping the store: %" PRIu64 " unused files", sweep->result.blobs);
	return NULL;
}

struct error *store_sweep(struct db *db, const struct store *store, const struct sweep_opts *opts,
			  struct sweep_result *out)
{
	static const struct sweep_opts defaults;
	struct sweep sweep = { .db = db, .store = store, .opts = opts ? opts : &defaults };
	TRY(artifacts_release_runs(db, sweep.opts->recordings_before, sweep.opts->dry_run,
				   &sweep.result.runs_released));
	TRY(store_list(store, sweep_batch, &sweep));
	*out = sweep.result;
	return NULL;
}
