#include "ingest/upkeep/compress.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "db/files/artifacts.h"
#include "db/pg/db.h"
#include "store/conversion.h"

/* A batch ends at either limit. They bound the scratch space, and how long a run or a sweep has to wait. */
enum { BATCH_FILES = 200, BATCH_BYTES = 128 << 20 };
#define LOG_SECONDS 60.0

struct compression_job {
	const struct store *store;
	struct db *db;	     /* NULL if nothing sweeps the store. */
	struct turns *turns; /* NULL outside a worker. */
	size_t compressed, damaged;
	double next_log;
};

static struct error *finish_under_hold(const struct compression_job *job, struct scratch *scratch, struct blobs blobs)
{
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(job->db, &transaction));
	TRY(artifacts_hold(job->db));
	TRY(conversion_finish(job->store, scratch, blobs));
	return db_commit(TAKE(transaction));
}

/* A worker has no terminal, so the count also goes to the log now and then. */
static void show_progress(struct compression_job *job, struct blobs blobs)
{
	vector_for_each(blob, &blobs) {
		job->compressed += blob->state == BLOB_STORED;
		job->damaged += blob->state == BLOB_DAMAGED;
	}
	log_progress("compressing the store: %zu files so far", job->compressed);
	if (clock_steady() >= job->next_log) {
		log_info("compressing the store: %zu files so far", job->compressed);
		job->next_log = clock_steady() + LOG_SECONDS;
	}
}

static struct error *compress_batch(struct compression_job *job, struct blobs blobs)
{
	SCOPED(scratch) scratch = NULL;
	TRY(store_scratch(job->store, &scratch));
	TRY(job->turns ? turn_begin(job->turns) : NULL);
	struct error *err = conversion_prepare(job->store, scratch, blobs);
	if (job->turns)
		turn_end(job->turns);
	TRY(err);
	TRY(job->db ? finish_under_hold(job, scratch, blobs) : conversion_finish(job->store, scratch, blobs));
	show_progress(job, blobs);
	return NULL;
}

static struct error *compress_entries(void *job, const struct store_entry *entries, size_t count)
{
	for (size_t next = 0; next < count;) {
		AUTO_BLOBS blobs = { 0 };
		for (uint64_t bytes = 0; next < count && blobs.count < BATCH_FILES && bytes < BATCH_BYTES; next++) {
			vector_push(&blobs, { .hash = entries[next].hash });
			bytes += entries[next].size;
		}
		TRY(compress_batch(job, blobs));
	}
	return NULL;
}

static struct error *compress_all(struct compression_job *job)
{
	job->next_log = clock_steady() + LOG_SECONDS;
	return error_wrap(conversion_list(job->store, compress_entries, job), "compressing the store");
}

struct error *compress_unswept_store(const struct store *store)
{
	return compress_all(&(struct compression_job){ .store = store });
}

struct error *compress_run_job(const struct ingest_config *config, struct db *db, struct job *queued UNUSED)
{
	struct compression_job job = { .store = config->store, .db = db, .turns = config->turns };
	TRY(compress_all(&job));
	if (job.damaged)
		log_warning("%zu damaged file%s in the store stayed uncompressed: see `db check`", job.damaged,
			    plural(job.damaged));
	return NULL;
}
