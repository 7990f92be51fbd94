#include "ingest/backup.h"

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "db/artifacts.h"
#include "db/dump.h"

#define DUMP_NAME "database.dump"

struct copying {
	const struct store *from, *to;
	size_t count;
};

static struct error *copy_batch(void *context, const struct store_entry *entries, size_t count)
{
	struct copying *copying = context;
	AUTO_VECTOR struct hashes all = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	AUTO_BLOBS blobs = { 0 };
	SCOPED(scratch) scratch = NULL;
	for (size_t i = 0; i < count; i++)
		vector_push(&all, entries[i].hash);
	TRY(store_missing(copying->to, all, &missing));
	vector_for_each(hash, &missing)
		vector_push(&blobs, { *hash });
	TRY(store_scratch(copying->to, &scratch));
	TRY(store_fetch(copying->from, scratch, blobs));
	vector_for_each(blob, &blobs) {
		struct sha256 named = blob->hash;
		if (blob->path)
			TRY(blob_hash(blob));
		if (!blob->path || sha256_compare(&named, &blob->hash) != 0)
			return error_new(ERR_SYSTEM, "the stored file %s is damaged", named.text);
	}
	log_progress("copied %zu files", copying->count += blobs.count);
	return store_add(copying->to, scratch, blobs);
}

static struct error *open_copy(struct db *db, const char *folder, struct store **out)
{
	AUTO_FREE char *place = path_join(folder, "store");
	AUTO_FREE char *ledger = NULL;
	TRY(ledger_name(db, &ledger));
	return store_open(place, ledger, NULL, out);
}

struct error *backup_write(struct db *db, const struct store *store, const char *folder)
{
	AUTO_FREE char *dump = path_join(folder, DUMP_NAME);
	AUTO_FREE char *unfinished = xasprintf("%s.new", dump);
	SCOPED(store) copy = NULL;
	SCOPED(transaction) transaction = NULL;
	TRY(folder_create(folder, 0700));
	TRY(open_copy(db, folder, &copy));
	/* The dump comes first and no sweep runs meanwhile, so the store has every file that the dump refers to. */
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(dump_write(db, unfinished));
	TRY(store_list(store, copy_batch, &(struct copying){ store, copy }));
	TRY(db_commit(TAKE(transaction)));
	return rename(unfinished, dump) == 0 ? NULL : error_errno("%s", dump);
}

struct error *backup_restore_database(struct db *db, const char *folder)
{
	AUTO_FREE char *dump = path_join(folder, DUMP_NAME);
	if (!file_is_regular(dump))
		return error_new(ERR_NOT_FOUND, "%s is not a backup: it has no " DUMP_NAME, folder);
	return dump_restore(db, dump);
}

struct error *backup_restore_store(struct db *db, const struct store *store, const char *folder)
{
	SCOPED(store) copy = NULL;
	TRY(open_copy(db, folder, &copy));
	return store_list(copy, copy_batch, &(struct copying){ copy, store });
}
