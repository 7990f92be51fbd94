/* store_check.h: finds the files that the database needs and the store has lost. */
#pragma once

#include "store/store.h"

struct db;

/* Calls `visit` with every hash that a run, a job or an upload needs, some hundreds at a time. */
typedef struct error *needed_visitor(void *context, struct hashes hashes);
MUST_USE struct error *needed_files_visit(struct db *db, needed_visitor *visit, void *context);

/*
 * Reads them all, and notes which are lost, so that bots send those again. It takes no lock. The caller owns *out:
 * {"files", "lost": [{"hash", "state": "missing" or "damaged", "name", "build_id", "runs": [{"id", "machine",
 * "order"}], "jobs"}]}
 */
MUST_USE struct error *store_check(struct db *db, const struct store *store, json_t **out);
