/* store_check.h: finds the files that the database needs and the store has lost. */
#pragma once

#include "base/names.h"
#include "db/files/file_users.h"
#include "store/store.h"

struct db;

/* Calls `visit` with every hash that a run, a job or an upload needs, some hundreds at a time. */
typedef struct error *needed_visitor(void *context, struct hashes hashes);
MUST_USE struct error *needed_files_visit(struct db *db, needed_visitor *visit, void *context);

/* A zeroed one is empty. */
struct check_result {
	size_t checked_files;
	struct file_users_list lost; /* A binary's name is the path that was recorded. */
	struct names damaged;	     /* The hashes of the lost files that are damaged. The others are missing. */
};

/*
 * Reads every needed file and records which are lost, so that bots send those again. It takes no lock. The caller
 * clears *out, also after a failure.
 */
MUST_USE struct error *store_check(struct db *db, const struct store *store, struct check_result *out);
void check_result_clear(struct check_result *result);
