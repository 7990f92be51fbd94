#include "ingest/upkeep/backup.h"
#include "db/files/released_files.h"
#include "db/files/unindexed_files.h"
#include "db/migrate.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "db/cluster/dump.h"
#include "db/files/artifacts.h"
#include "ingest/upkeep/compress.h"
#include "ingest/upkeep/reindex.h"
#include "ingest/upkeep/repair.h"
#include "ingest/upkeep/store_check.h"

#define DUMP_NAME "database.dump"

struct transfer {
	struct db *db;
	const struct store *from, *to;
	size_t copied;
	size_t lost;	       /* Needed files that neither side has intact. */
	size_t only_in_backup; /* Needed files that the backup has and the store does not. */
};

/* Appends the missing and damaged ones to `lost`. */
static struct error *copy_files(struct transfer *transfer, struct hashes hashes, struct hashes *lost)
{
	AUTO_BLOBS blobs = blobs_of_hashes(hashes);
	TRY(store_copy(transfer->from, transfer->to, blobs));
	vector_for_each(blob, &blobs) {
		if (blob->state == BLOB_STORED)
			transfer->copied++;
		else
			vector_push(lost, blob->hash);
	}
	log_progress("copied %zu files", transfer->copied);
	return NULL;
}

/* Files that are no longer needed are copied too, since the dump may have a run that has been deleted since. */
static struct error *copy_unreferenced(void *context, const struct store_entry *entries, size_t count)
{
	struct transfer *transfer = context;
	AUTO_VECTOR struct hashes all = store_entry_hashes(entries, count);
	AUTO_VECTOR struct hashes missing = { 0 };
	AUTO_VECTOR struct hashes lost = { 0 };
	TRY(store_missing(transfer->to, all, &missing));
	return copy_files(transfer, missing, &lost);
}

/* Each database has a folder of its own in the backup's store, named by a UUID. */
static bool holds_another_namespace(const char *store_folder, const char *store_namespace)
{
	AUTO_FREE char *own = path_join(store_folder, store_namespace);
	DIR *listing = file_is_folder(own) ? NULL : opendir(store_folder);
	bool found = false;
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		found |= strlen(entry->d_name) == strlen(store_namespace);
	if (listing)
		closedir(listing);
	return found;
}

static struct error *open_backup_store(struct db *db, const char *folder, struct store **out)
{
	AUTO_FREE char *store_folder = path_join(folder, "store");
	AUTO_FREE char *store_namespace = NULL;
	TRY(store_namespace_load(db, &store_namespace));
	if (holds_another_namespace(store_folder, store_namespace))
		return error_new(ERR_CONFLICT,
				 "%s holds the backup of another database: are --db and --data-dir right?", folder);
	return store_open(store_folder, store_namespace, NULL, out);
}

static struct error *back_up_needed(void *context, struct hashes hashes)
{
	struct transfer *transfer = context;
	AUTO_VECTOR struct hashes lacking = { 0 };
	AUTO_VECTOR struct hashes present = { 0 };
	AUTO_VECTOR struct hashes gone = { 0 };
	AUTO_VECTOR struct hashes lost = { 0 };
	TRY(store_unusable(transfer->to, hashes, &lacking));
	TRY(copy_files(transfer, lacking, &lost));
	transfer->lost += lost.count;
	hashes_without(hashes, lacking, &present);
	TRY(store_missing(transfer->from, present, &gone));
	transfer->only_in_backup += gone.count;
	return NULL;
}

/* The dump holds secrets, so it is private from the start, whatever the folder's mode. */
static struct error *write_private_dump(struct db *db, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? error_errno("creating %s", path) : dump_write(db, path);
}

static struct error *publish_dump(const char *unfinished, const char *folder)
{
	AUTO_FREE char *dump = path_join(folder, DUMP_NAME);
	return rename(unfinished, dump) == 0 ? file_sync(folder) : error_errno("%s", dump);
}

struct error *backup_write(struct db *db, const struct store *store, const char *folder)
{
	SCOPED(store) backup = NULL;
	SCOPED(scratch) scratch = NULL;
	SCOPED(transaction) transaction = NULL;
	TRY(folder_create(folder, 0700));
	TRY(open_backup_store(db, folder, &backup));
	TRY(scratch_create(folder, &scratch));
	AUTO_FREE char *unfinished = scratch_new_path(scratch);
	struct transfer transfer = { .db = db, .from = store, .to = backup };
	/* The dump comes first and no sweep runs meanwhile, so the store has every file that the dump refers to. */
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(write_private_dump(db, unfinished));
	TRY(needed_files_visit(db, back_up_needed, &transfer));
	TRY(store_list(store, copy_unreferenced, &transfer));
	TRY(db_commit(TAKE(transaction)));
	TRY(publish_dump(unfinished, folder));
	/* An earlier backup in this folder may have left plain files. */
	TRY(compress_unswept_store(backup));
	if (transfer.lost)
		return error_new(
			ERR_SYSTEM,
			"the backup in %s is incomplete: it has the database, but lacks %zu file%s that the store has lost "
			"or damaged. Is --store right? `perfledger db check` names them",
			folder, transfer.lost, plural(transfer.lost));
	if (transfer.only_in_backup)
		return error_new(
			ERR_SYSTEM,
			"the backup in %s is whole, but the store has lost %zu of its files. Is --store right? "
			"`perfledger db restore --store-only` brings them back",
			folder, transfer.only_in_backup);
	return NULL;
}

static struct error *check_is_backup(const char *folder)
{
	AUTO_FREE char *dump = path_join(folder, DUMP_NAME);
	return file_is_regular(dump) ? NULL
				     : error_new(ERR_NOT_FOUND, "%s is not a backup: it has no " DUMP_NAME, folder);
}

struct error *backup_restore_database(struct db *db, const char *folder)
{
	AUTO_FREE char *dump = path_join(folder, DUMP_NAME);
	TRY(check_is_backup(folder));
	bool is_current;
	TRY(dump_restore(db, dump));
	TRY(db_is_current(db, &is_current));
	if (!is_current)
		log_info("the database is restored, and is upgraded before the store is copied: after an interruption, "
			 "go on with `db restore --store-only`");
	return db_migrate(db, NULL) ?: db_script(db, "ANALYZE");
}

static struct error *restore_needed(void *context, struct hashes hashes)
{
	struct transfer *transfer = context;
	AUTO_VECTOR struct hashes lacking = { 0 };
	AUTO_VECTOR struct hashes lost = { 0 };
	AUTO_VECTOR struct hashes found = { 0 };
	TRY(ingest_lacking(transfer->to, transfer->db, hashes, &lacking));
	TRY(copy_files(transfer, lacking, &lost));
	transfer->lost += lost.count;
	hashes_without(lacking, lost, &found);
	return repairs_queue_found(transfer->db, found);
}

/* What the store has gained since the backup may be a patch run's, so `reindex` must not take it for an upload. */
static struct error *release_later_files(void *context, const struct store_entry *entries, size_t count)
{
	struct transfer *transfer = context;
	AUTO_VECTOR struct hashes all = store_entry_hashes(entries, count);
	AUTO_VECTOR struct hashes later = { 0 };
	int64_t note;
	TRY(store_missing(transfer->from, all, &later));
	return later.count ? released_files_announce(db_settings_of(transfer->db), later, &note) : NULL;
}

struct error *backup_restore_store(struct db *db, const struct store *store, const char *folder)
{
	SCOPED(store) backup = NULL;
	TRY(check_is_backup(folder));
	TRY(open_backup_store(db, folder, &backup));
	struct transfer transfer = { .db = db, .from = backup, .to = store };
	/* The backup may have files that were stored after its dump, so the next `prune` must list the whole store. */
	TRY(released_files_note_all(db));
	bool will_reindex;
	TRY(unindexed_files_exist(db, &will_reindex));
	if (will_reindex)
		TRY(store_list(store, release_later_files, &transfer));
	TRY(needed_files_visit(db, restore_needed, &transfer));
	TRY(store_list(backup, copy_unreferenced, &transfer));
	TRY(reindex_queue(db));
	if (transfer.lost)
		return error_new(
			ERR_SYSTEM,
			"the backup lacks %zu needed file%s, or has them damaged: `perfledger db check` names them",
			transfer.lost, plural(transfer.lost));
	return NULL;
}
