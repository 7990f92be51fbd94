/*
 * released_files.h: records the files that may have become unreferenced, so that a sweep need not list the store. Each
 * row of the table, called a note, lists some hashes. One is added when references are dropped, and before a writer
 * adds files.
 */
#pragma once

#include "db/files/artifacts.h"
#include "db/pg/db.h"

/* SQL that adds a note for the column `hash` of some rows. */
#define NOTE_RELEASED(rows) \
	"INSERT INTO released_files (hashes) SELECT array_agg(hash) FROM " rows " HAVING count(*) > 0"

/*
 * For a writer under artifacts_hold(). It commits the note over a connection of its own, so that the note stays if the
 * writer's transaction is rolled back. That transaction deletes it with released_files_withdraw().
 */
MUST_USE struct error *released_files_announce(const struct db_settings *settings, struct hashes hashes, int64_t *note);
MUST_USE struct error *released_files_withdraw(struct db *db, int64_t note);
/* Appends those of the hashes that a note lists. */
MUST_USE struct error *released_files_among(struct db *db, struct hashes hashes, struct hashes *out);
/* Has the next `prune` list the whole store. */
MUST_USE struct error *released_files_note_all(struct db *db);

/* The files that a sweep should look at, each once. Use it outside any transaction, one for a connection at a time. */
struct sweep_candidates {
	struct db *db;
	struct db_array notes;
	int64_t note_of_all; /* The latest note that stands for any file, or 0. */
};

/* The files of the notes, and those of runs and uploads that are older than `ages`. */
MUST_USE struct error *sweep_candidates_open(struct db *db, struct artifact_ages ages, struct sweep_candidates *out);
/* Appends the next few hundred, or none at the end. */
MUST_USE struct error *sweep_candidates_next(struct sweep_candidates *candidates, struct hashes *out);
/* Deletes the notes, once their files have been dealt with. */
MUST_USE struct error *sweep_candidates_finish(struct sweep_candidates *candidates, bool store_was_listed);
void sweep_candidates_close(struct sweep_candidates *candidates);
