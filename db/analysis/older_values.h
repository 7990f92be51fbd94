/* older_values.h: finds the last values of tests that have been absent or failing for longer than a window lasts. */
#pragma once

#include "db/analysis/order_list.h"

struct older_search {
	const struct suite *suite;
	VECTOR(struct wanted_test {
		int64_t id;
		bool is_seen;
		size_t values; /* How many orders have been found in which it passed with one. */
	}) tests;
	size_t most_orders;
	VECTOR(struct older_order { int64_t machine_id, position; }) found; /* The newest first. */
};

/*
 * Goes back through the series from the position `to`. It adds to what has been found the order that last had each
 * test, and the last few in which that passed with a value. It reads only the spans that have one of the tests.
 */
MUST_USE struct error *older_search_series(struct db *db, struct older_search *search, int64_t machine_id, int64_t to);
/* After a search: the test, or NULL if it is not among those that are wanted. */
struct wanted_test *older_search_wants(const struct older_search *search, int64_t test_id);
void older_search_clear(struct older_search *search);
#define AUTO_OLDER_SEARCH __attribute__((cleanup(older_search_clear))) struct older_search
