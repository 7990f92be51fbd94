#include "ingest/upkeep/reindex.h"

#include "base/log.h"
#include "db/files/artifacts.h"
#include "db/files/released_files.h"
#include "db/files/unindexed_files.h"
#include "db/pg/db.h"
#include "db/queue.h"
#include "ingest/child/symbol_content.h"
#include "ingest/upkeep/repair.h"

enum { FILES_AT_ONCE = 100 };

/*
 * Format 1 left some uploads out of its index, so they are in the store without any reference. A file that is noted as
 * released came later, and may be a patch run's.
 */
static struct error *list_unreferenced(void *db, const struct store_entry *entries, size_t count)
{
	AUTO_VECTOR struct hashes all = store_entry_hashes(entries, count);
	AUTO_VECTOR struct hashes unused = { 0 };
	AUTO_VECTOR struct hashes released = { 0 };
	AUTO_VECTOR struct hashes uploads = { 0 };
	TRY(artifacts_unused(db, all, (struct artifact_ages){ 0 }, &unused));
	TRY(released_files_among(db, unused, &released));
	hashes_without(unused, released, &uploads);
	vector_sort(&uploads, sha256_compare);
	for (size_t i = 0; i < count; i++)
		if (hashes_contain(uploads, &entries[i].hash))
			TRY(unindexed_files_add(db, &entries[i].hash, entries[i].added));
	return NULL;
}

/* Files that have been read, and are yet to be indexed. */
struct batch {
	struct hashes read;
	struct symbol_files elf_files;
	struct names ids;
};

static void batch_clear(struct batch *batch)
{
	vector_clear(&batch->read);
	vector_clear(&batch->elf_files);
	names_clear(&batch->ids);
}

static struct error *index_batch(struct db *db, struct batch *batch)
{
	SCOPED(transaction) transaction = NULL;
	/*
	 * Outside the transaction, since deleting rows and adding others in one transaction could deadlock with a run's
	 * own.
	 */
	TRY(symbol_index_forget(db, batch->read));
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(symbol_index_add(db, batch->elf_files, &batch->ids));
	TRY(unindexed_files_remove(db, batch->read));
	TRY(repairs_queue(db, batch->ids.list, 0, NULL));
	TRY(db_commit(TAKE(transaction)));
	batch_clear(batch);
	return NULL;
}

static struct error *read_file(struct db *db, struct child **child, const char *path, struct symbol_file file,
			       struct batch *batch)
{
	SCOPED(error) unreadable = symbol_content_read(child, path, &file.content);
	if (error_is(unreadable, ERR_TRANSIENT))
		return TAKE(unreadable);
	const char *id = file.content.build_id.text;
	/* Files with one id must enter the index in the order in which they came. */
	if (names_find(&batch->ids, id, NULL))
		TRY(index_batch(db, batch));
	vector_push(&batch->read, file.hash);
	if (*id) {
		vector_push(&batch->elf_files, file);
		names_add(&batch->ids, id);
	}
	return NULL;
}

static struct error *index_files(const struct store *store, struct db *db, struct symbol_files files)
{
	SCOPED(scratch) scratch = NULL;
	SCOPED(child) child = NULL;
	__attribute__((cleanup(batch_clear))) struct batch batch = { 0 };
	TRY(store_scratch(store, &scratch));
	vector_for_each(file, &files) {
		AUTO_BLOBS one = blobs_of_hashes((struct hashes){ .items = &file->hash, .count = 1 });
		TRY(store_fetch(store, scratch, one));
		if (one.items[0].state == BLOB_STORED)
			TRY(read_file(db, &child, one.items[0].path, *file, &batch));
	}
	return index_batch(db, &batch);
}

struct error *reindex_run_job(const struct ingest_config *config, struct db *db, struct job *job UNUSED)
{
	AUTO_VECTOR struct symbol_files files = { 0 };
	TRY(store_list(config->store, list_unreferenced, db));
	TRY(unindexed_files_list(db, &files));
	for (size_t at = 0; at < files.count; at += FILES_AT_ONCE) {
		log_progress("indexing the store's binaries: %zu of %zu", at, files.count);
		struct symbol_files some = { .items = files.items + at,
					     .count = MIN(files.count - at, (size_t)FILES_AT_ONCE) };
		TRY(index_files(config->store, db, some));
	}
	return NULL;
}

struct error *reindex_queue(struct db *db)
{
	struct job_request request = {
		.kind = REINDEX_JOB, .label = "the index of build ids", .housekeeping = true, .coalesce = true
	};
	bool any;
	TRY(unindexed_files_exist(db, &any));
	return any ? job_add(db, &request, NULL, NULL) : NULL;
}
