#include "ingest/upkeep/store_check.h"

#include "base/log.h"
#include "db/files/artifacts.h"
#include "db/files/file_users.h"
#include "db/files/lost_files.h"
#include "ingest/child/symbol_search.h"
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
	size_t count;
	struct hashes lost;
	struct names damaged;
};

static void check_clear(struct check *check)
{
	vector_clear(&check->lost);
	names_clear(&check->damaged);
}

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
			names_add(&check->damaged, blob->hash.text);
	}
	/* A file may have gone with its run since it was listed. */
	TRY(artifacts_unused(check->db, lost, (struct artifact_ages){ 0 }, &swept));
	hashes_without(lost, swept, &check->lost);
	log_progress("checked %zu files", check->count += hashes.count);
	return repairs_queue_found(check->db, intact);
}

struct error *store_check(struct db *db, const struct store *store, json_t **out)
{
	__attribute__((cleanup(check_clear))) struct check check = { .db = db, .store = store };
	json_t *files = NULL, *file;
	size_t index;
	TRY(needed_files_visit(db, check_files, &check));
	TRY(lost_files_note(db, check.lost));
	TRY(file_users_list(db, check.lost, &files));
	json_array_foreach(files, index, file) {
		bool is_damaged = names_find(&check.damaged, json_get_text(file, "hash"), NULL);
		json_put(file, "state", json_string(is_damaged ? "damaged" : "missing"));
		if (text_equal(json_get_text(file, "role"), "symbols"))
			json_put(file, "name", json_text(symbol_search_path(json_get_text(file, "name"))));
		json_object_del(file, "role");
	}
	*out = json_pack("{so so}", "files", json_u64(check.count), "lost", files);
	return NULL;
}
