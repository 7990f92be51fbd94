/* file_references.c: tells the database which files a run has put into the store, and which it needs. */
#include "db/files/artifacts.h"
#include "db/files/lost_files.h"
#include "db/files/released_files.h"
#include "ingest/ingest.h"
#include "ingest/upkeep/repair.h"

struct error *ingest_lacking(const struct store *store, struct db *db, struct hashes hashes, struct hashes *out)
{
	AUTO_VECTOR struct hashes others = { 0 };
	AUTO_VECTOR struct hashes noted = { 0 };
	TRY(lost_files_among(db, hashes, &noted));
	hashes_without(hashes, noted, &others);
	vector_for_each(hash, &noted)
		vector_push(out, *hash);
	return store_unusable(store, others, out);
}

/* A patch may be anybody's, and a file can claim any build id, so a patch run's files serve that run alone. */
static bool shares_its_files(const struct pending_run *pending)
{
	return !pending->manifest->labels.try_label;
}

struct error *ingest_note_lost_files_found(const struct pending_run *pending)
{
	if (!shares_its_files(pending))
		return NULL;
	AUTO_VECTOR struct hashes hashes = { 0 };
	vector_for_each(file, &pending->files)
		vector_push(&hashes, file->blob.hash);
	return repairs_queue_found(pending->db, hashes);
}

struct error *ingest_withdraw_announcement(const struct pending_run *pending, struct hashes referenced)
{
	AUTO_VECTOR struct hashes added = { 0 };
	AUTO_VECTOR struct hashes unreferenced = { 0 };
	pending_run_hashes(pending, BLOB_LOCAL, &added);
	hashes_without(added, referenced, &unreferenced);
	return unreferenced.count ? NULL : released_files_withdraw(pending->db, pending->announcement);
}

struct error *ingest_index_files(struct pending_run *pending, bool uploaded)
{
	if (!shares_its_files(pending))
		return NULL;
	AUTO_VECTOR struct symbol_files files = { 0 };
	vector_for_each(file, &pending->files)
		if (*file->content.build_id.text)
			vector_push(&files,
				    { .hash = file->blob.hash, .content = file->content, .uploaded = uploaded });
	return symbol_index_add(pending->db, files, &pending->new_ids);
}

struct error *ingest_keep_sources(struct pending_run *pending, int64_t run, const struct manifest *manifest,
				  struct strings resolved_ids)
{
	AUTO_VECTOR struct hashes hashes = { 0 };
	AUTO_JSON json = manifest_json(manifest);
	manifest_hashes(manifest, &hashes);
	vector_for_each(file, &pending->files) {
		if (!*file->content.build_id.text)
			continue;
		vector_push(&hashes, file->blob.hash);
		/* A debug file was offered to every search of this run that could use it, so it makes no repair due. */
		if (!file->content.has_code)
			vector_push(&pending->offered, file->blob.hash);
	}
	TRY(artifacts_keep_for_run(pending->db, run, json, hashes));
	TRY(ingest_withdraw_announcement(pending, hashes));
	TRY(ingest_index_files(pending, false));
	struct wants_update update = { .wants = pending->wants,
				       .tried = pending->offered,
				       .resolved_ids = resolved_ids };
	return symbol_wants_update(pending->db, run, &update);
}
