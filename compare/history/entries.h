/* entries.h: what a stretch of a machine's history adds to the list of regressions, for each test and for the suite. */
#pragma once

#include "compare/history/machine_model.h"
#include "compare/history/steps.h"

struct entry {
	size_t test; /* The caller's number for it, or NO_TEST for the whole suite. */
	size_t row;
	struct step step;
};

#define NO_TEST SIZE_MAX

struct entries VECTOR_OF(struct entry);

struct entry_row {
	struct metric_traits traits;
	/* Rows of one family measure the same thing, and share their entries: the main metric and the totals. */
	size_t family;
};

struct entry_search {
	const struct entry_row *rows;
	size_t row_count, columns;
	const uint32_t *machine_fields; /* For each column, a fingerprint of them. */
	/* The rest starts zeroed. */
	struct machine_model *models;
	size_t test_count, suite_entries;
	struct entries found;
};

/* `known` has the entries that were confirmed earlier: here the suite's, and below the test's. */
void entry_search_begin(struct entry_search *search, struct test_sample sample, const struct entries *known);
/* `points` is by row, and then by column. */
void entry_search_add_test(struct entry_search *search, size_t test, const struct point *points,
			   const struct entries *known);
/* Leaves one entry for each change of the machine. */
void entry_search_end(struct entry_search *search);
void entry_search_clear(struct entry_search *search);

/* Whether two steps go the same way and are so close that they are one. Returns their distance, or else SIZE_MAX. */
size_t step_distance(const struct step *a, const struct step *b);
