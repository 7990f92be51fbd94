/* lost_files.h: files that a reader found missing from the store or damaged, and that nobody has sent since. */
#pragma once

#include "base/sha256.h"

struct db;

MUST_USE struct error *lost_files_note(struct db *db, struct hashes hashes);
/* Appends those of the hashes that are recorded as lost. */
MUST_USE struct error *lost_files_among(struct db *db, struct hashes hashes, struct hashes *out);
/* The same for files that have just been stored, and deletes their records. */
MUST_USE struct error *lost_files_found(struct db *db, struct hashes hashes, struct hashes *out);
