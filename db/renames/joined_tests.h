/*
 * joined_tests.h: when two tests are joined, one id goes. Packed results and search lists hold all tests of a run, so
 * writing them again would cost as much as the whole suite. They keep the id, and their readers translate it.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct arena;
struct cursor;
struct db;
struct db_array;

struct joined_test {
	int64_t old_id, id;
};

/* By old_id. */
struct joined_tests VECTOR_OF(struct joined_test);

/* Adds the tests that were joined after one of these runs was stored to the empty *out, which the caller clears. */
MUST_USE struct error *joined_tests_load(struct db *db, const struct db_array *runs, struct joined_tests *out);
/* The id that the test has now. */
int64_t joined_tests_apply(const struct joined_tests *joined, int64_t id);

/* The same for a run's packed results. If they have an old id, *entries then reads a copy in the arena. */
MUST_USE struct error *joined_tests_apply_to_packed(const struct joined_tests *joined, struct arena *arena,
						    struct cursor *entries);
