#include "ingest/upkeep/store_check.h"

#include "base/log.h"
#include "db/files/artifacts.h"
#include "db/files/lost_files.h"
#include "ingest/child/symbol_search.h"
#include "ingest/manifest.h"
#include "ingest/upkeep/repair.h"

struct error *needed_files_visit(struct db *db, needed_visitor *visit, void *context)
{
	for (struct sha256 last = { 0 };;) {
		AUTO_VECTOR struct hashes hashes = { 0 };
		TRY(artifacts_needed(db, &last, &hashes));
		if (!hashes.count)
			return NULL;
		TRY(visit(context, hashes));
		last = hashes.items[hashes.count - 1];
	}
}

struct check {
	struct db *db;
	const struct store *store;
	struct hashes *lost;
	struct check_result *result;
};

static struct error *check_files(void *context, struct hashes hashes)
{
	struct check *check = context;
	SCOPED(scratch) scratch = NULL;
	AUTO_BLOBS blobs = blobs_of_hashes(hashes);
	AUTO_VECTOR struct hashes intact = { 0 };
	AUTO_VECTOR struct hashes lost = { 0 };
	AUTO_VECTOR struct hashes swept = { 0 };
	TRY(store_scratch(check->store, &scratch));
	TRY(store_verify(check->store, scratch, blobs));
	vector_for_each(blob, &blobs) {
		vector_push(blob->state == BLOB_STORED ? &intact : &lost, blob->hash);
		if (blob->state == BLOB_DAMAGED)
			names_add(&check->result->damaged, blob->hash.text);
	}
	/* A file may have been deleted with its run since it was listed. */
	TRY(artifacts_unused(check->db, lost, (struct artifact_ages){ 0 }, &swept));
	hashes_without(lost, swept, check->lost);
	check->result->checked_files += hashes.count;
	log_progress("checked %zu files", check->result->checked_files);
	return repairs_queue_found(check->db, intact);
}

struct error *store_check(struct db *db, const struct store *store, struct check_result *out)
{
	AUTO_VECTOR struct hashes lost = { 0 };
	struct check check = { .db = db, .store = store, .lost = &lost, .result = out };
	TRY(needed_files_visit(db, check_files, &check));
	TRY(lost_files_note(db, lost));
	TRY(file_users_load(db, lost, &out->lost));
	vector_for_each(file, &out->lost.files)
		if (file->name && text_equal(file->role, role_name(ROLE_SYMBOLS)))
			file->name = symbol_search_path(file->name);
	return NULL;
}

void check_result_clear(struct check_result *result)
{
	file_users_list_clear(&result->lost);
	names_clear(&result->damaged);
}
