/* unindexed_files.h: stored files that the index of build ids has yet to read. Migration 0010 lists them. */
#pragma once

#include "db/files/symbol_index.h"

/* Lists the file as an upload of that date. */
MUST_USE struct error *unindexed_files_add(struct db *db, const struct sha256 *hash, double added);
/* Appends them all, without their content, in the order in which they came. */
MUST_USE struct error *unindexed_files_list(struct db *db, struct symbol_files *out);
MUST_USE struct error *unindexed_files_remove(struct db *db, struct hashes hashes);
MUST_USE struct error *unindexed_files_exist(struct db *db, bool *out);
