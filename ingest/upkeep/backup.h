/* backup.h: a backup is a folder with database.dump and, under store/, a copy of the artifact store. */
#pragma once

#include "db/pg/db.h"
#include "store/store.h"

/*
 * Safe beside running workers. Into a folder that has an earlier backup, it copies only the files that are new or
 * damaged there. If the store has lost a file, the rest is still written, and the result is an error.
 */
MUST_USE struct error *backup_write(struct db *db, const struct store *store, const char *folder);

/*
 * The two halves of restoring. The store can be opened only after the first, which brings its namespace. The second
 * also mends a store, and goes on past files that the backup has lost.
 */
MUST_USE struct error *backup_restore_database(struct db *db, const char *folder);
MUST_USE struct error *backup_restore_store(struct db *db, const struct store *store, const char *folder);
