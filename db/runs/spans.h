/*
 * spans.h: a span is some runs of one machine that were stored one after another. They share a list of tests and, for
 * each test, a list of symbols. So a run adds rows only for what is new to its span, and deleting one needs to look at
 * no more than its span to learn what has become unused.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct db;
struct test_ids VECTOR_OF(int64_t);

/* The span for the machine's next run. Call it with the machine locked. */
MUST_USE struct error *span_choose(struct db *db, int64_t machine_id, int64_t *span);

struct span_tests {
	int64_t suite_id, span; /* The span must be locked. */
	struct strings names;
};

/* Gives the tests' ids, adding to the suite and the span those that they lack. Increases *added by the suite's. */
MUST_USE struct error *span_add_tests(struct db *db, const struct span_tests *tests, struct test_ids *ids,
				      size_t *added);
