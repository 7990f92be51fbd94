/* entries_between.h: the confirmed steps, drifts and moves of the suite that lie between two runs of one machine. */
#pragma once

#include "db/analysis/metric_matrix.h"

/* A zeroed one has no entries. */
struct entries_between {
	VECTOR(struct confirmed_entry) list; /* By test, oldest first. */
	VECTOR(struct test_entries {
		int64_t test_id;
		size_t first, count;
	}) tests;
};

/*
 * Either run may be the later one, and runs of different machines have none. A drift counts if the runs span most of
 * it. An entry's row is its index in `measures`, and entries of other metrics are left out.
 */
MUST_USE struct error *entries_between_load(struct db *db, int64_t before, int64_t after,
					    const struct measures *measures, struct entries_between *out);
/* For the test 0, those of the whole suite. */
struct confirmed_entries entries_between_of(const struct entries_between *entries, int64_t test_id);
void entries_between_clear(struct entries_between *entries);

/* Whether an analysis is due that could confirm such an entry. It cannot for a machine's last two orders. */
MUST_USE struct error *entries_between_are_due(struct db *db, int64_t before, int64_t after, bool *out);
