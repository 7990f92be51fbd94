/*
 * totals_writer.h: a run's totals by symbol, on their way into `symbol_total`. They wait in memory, because their
 * slots depend on the run's span and its tests' ids, which are known last.
 */
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct db;
struct totals_writer;

/* Where a run's profiles go. The span must be locked. */
struct profile_target {
	int64_t run, span;
	/* The machine, whose search list follows. 0 if only some of the run's profiles are written. */
	int64_t new_run_of;
	const int64_t *test_ids; /* By the tests' indexes. */
};

struct totals_writer *totals_writer_new(struct db *db);
void totals_writer_free(struct totals_writer *writer);

/* Once for a test, by its index. ERR_LIMIT if the run's names or totals take too much memory. */
MUST_USE struct error *totals_writer_add(struct totals_writer *writer, size_t test, const struct profile *profile);
/* Writes the totals, and the symbols and code that are new to the span. */
MUST_USE struct error *totals_writer_finish(struct totals_writer *writer, const struct profile_target *target);
