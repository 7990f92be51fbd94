#include "ingest/upkeep/sweep.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/http_client.h"
#include "db/files/artifacts.h"
#include "db/pg/db.h"

enum { TRIES = 3 };
#define LOCK_SECONDS 0.1

struct sweep {
	struct db *db;
	const struct store *store;
	const struct sweep_opts *opts;
	struct sweep_result result;
};

/*
 * Removes those that are still unused, for as long as writers can bear to wait, and leaves the others in *left. The
 * ages leave out runs_before: those runs have let go already, and one that has come since must keep its blobs.
 */
static struct error *remove_some(struct sweep *sweep, struct hashes *left, struct hashes *removed)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_VECTOR struct hashes unused = { 0 };
	TRY(db_begin(sweep->db, &transaction));
	struct artifact_ages ages = { .uploads_before = sweep->opts->binaries_before };
	TRY(artifacts_claim_unused(sweep->db, *left, ages, &unused));
	SCOPED(error) err = NULL;
	double end = clock_steady() + LOCK_SECONDS;
	left->count = 0;
	vector_for_each(hash, &unused) {
		bool goes_on = !err && clock_steady() < end;
		/* A lost connection has lost the lock too. */
		if (goes_on)
			err = artifacts_hold(sweep->db) ?: store_remove(sweep->store, hash, NULL);
		vector_push(goes_on && !err ? removed : left, *hash);
	}
	TRY(db_commit(TAKE(transaction)));
	return TAKE(err);
}

/* Replaces *unused with those that were removed. */
static struct error *remove_unused(struct sweep *sweep, struct hashes *unused)
{
	AUTO_VECTOR struct hashes left = *unused;
	*unused = (struct hashes){ 0 };
	for (unsigned faults = 0; left.count;) {
		size_t before = unused->count;
		SCOPED(error) err = remove_some(sweep, &left, unused);
		faults = (unused->count > before ? 0 : faults) + (err != NULL);
		if (err && (!error_is(err, ERR_TRANSIENT) || faults >= TRIES))
			return TAKE(err);
		if (err)
			TRY(http_pause_after(err, faults));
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
	for (size_t i = 0; i < count; i++) {
		if (hashes_contain(unused, &entries[i].hash)) {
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
