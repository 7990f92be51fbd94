/*
 * cleanup.h: removes the symbols, code, tests and orders that only deleted or replaced runs used.
 *
 * A writer locks such a row FOR KEY SHARE before it adds a use of it. Cleanup locks the unused rows that nobody else
 * has locked, and then looks once more before it deletes them. So it needs no lock that keeps all writers away.
 */
#pragma once

#include "db/pg/db.h"

#define CLEANUP_JOB "cleanup"

enum cleanup_scope {
	CLEANUP_ROWS,
	CLEANUP_ROWS_AND_FILES, /* Also sweeps the store. */
};

/* Leaves the cleanup to a worker. */
MUST_USE struct error *cleanup_queue(struct db *db, enum cleanup_scope scope);
enum cleanup_scope cleanup_scope_of(const json_t *payload);

/* Works through `released_test` in short transactions, and makes missing search lists. Call it outside any. */
MUST_USE struct error *cleanup_rows(struct db *db);
/* In the transaction that has deleted runs at these orders. */
MUST_USE struct error *cleanup_orders(struct db *db, const struct db_array *orders);
