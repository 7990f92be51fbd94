/*
 * stored_report.c: a stored run as an LNT report. Its tests go in batches, so that only two batches' profiles are in
 * memory: while all cores encode one, the next is read from the database.
 */
#include "base/log.h"
#include "base/process/parallel.h"
#include "cli/database.h"
#include "cli/stored.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"
#include "db/suites.h"
#include "formats/export/formats.h"
#include "formats/lnt/report_writer.h"

enum { BATCH_TESTS = 64 };

struct batch {
	struct db *db;
	struct run_ref ref;
	const struct run *run;
	size_t first, count; /* Of the run's tests. */
	struct stored_profiles *profiles;
	struct buffer encoded[BATCH_TESTS]; /* Empty for a test without a profile. */
};

static void batch_free(struct batch *batch)
{
	if (!batch)
		return;
	stored_profiles_free(batch->profiles);
	for (size_t i = 0; i < batch->count; i++)
		buffer_clear(&batch->encoded[i]);
	free(batch);
}
DEFINE_DROP(batch, batch_free)

/* It has no tests if the run has no more. */
static struct batch *batch_after(const struct batch *last)
{
	struct batch *batch = NEW(struct batch);
	*batch = (struct batch){
		.db = last->db, .ref = last->ref, .run = last->run, .first = last->first + last->count
	};
	batch->count = MIN(batch->run->tests.count - batch->first, BATCH_TESTS);
	return batch;
}

static struct error *load_profiles(void *context)
{
	struct batch *batch = context;
	if (!batch->count)
		return NULL;
	struct strings tests = { .items = batch->run->test_names.list.items + batch->first, .count = batch->count };
	return profiles_load_with_code(batch->db, batch->ref, tests, &batch->profiles);
}

static struct error *encode_profile(void *context, size_t index)
{
	struct batch *batch = context;
	const char *test = batch->run->tests.items[batch->first + index].name;
	const struct stored_profile *stored = stored_profiles_find(batch->profiles, test);
	if (stored && stored->error)
		log_warning("%s: no profile: %s", test, stored->error);
	if (!stored || !stored->profile)
		return NULL;
	return error_wrap(export_lnt(stored->profile, &batch->encoded[index]), "the profile of %s", test);
}

static struct error *write_batch(struct batch *batch, struct export_output *out)
{
	log_progress("test %zu of %zu", batch->first + 1, batch->run->tests.count);
	TRY(parallel_try(batch->count, encode_profile, batch));
	for (size_t i = 0; i < batch->count; i++)
		report_write_test(batch->run, &batch->run->tests.items[batch->first + i],
				  buffer_bytes(&batch->encoded[i]), &out->pending);
	/* A JSON stream looks at its last byte. */
	return export_output_flush(out, 1);
}

static struct error *write_tests(struct db *db, struct run_ref ref, const struct run *run, struct export_output *out)
{
	SCOPED(batch) batch = batch_after(&(struct batch){ .db = db, .ref = ref, .run = run });
	TRY(load_profiles(batch));
	while (batch->count) {
		SCOPED(batch) next = batch_after(batch);
		struct side_work loading = { .run = load_profiles, .context = next };
		side_work_start(&loading);
		TRY(side_work_finish(&loading, write_batch(batch, out)));
		batch_free(batch);
		batch = TAKE(next);
	}
	return NULL;
}

struct error *export_stored_report(struct args *args, struct export_output *out)
{
	SCOPED(db) db = NULL;
	SCOPED(transaction) snapshot = NULL;
	SCOPED(run) run = NULL;
	SCOPED(suite) suite = NULL;
	struct run_ref ref;
	TRY(database_open_run(args, args->operands.items[0], &db, &ref));
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(run_load(db, ref, &run));
	TRY(suite_load(db, run->suite, &suite));
	report_write_start(suite, run, &out->pending);
	TRY(write_tests(db, ref, run, out));
	report_write_end(&out->pending);
	buffer_add_byte(&out->pending, '\n');
	return NULL;
}
