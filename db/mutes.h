/* mutes.h: muted tests. They are stored and analysed like any other, but set off no alert and fail no gate. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct db;
struct rows;

/* SQL for the ids of each test and machine on which it is muted. */
#define MUTED_PAIRS                                                             \
	"SELECT test.id test_id, machine.id machine_id"                         \
	" FROM mute"                                                            \
	" JOIN test ON test.suite_id = mute.suite_id AND test.name = mute.test" \
	" JOIN machine ON machine.suite_id = mute.suite_id AND coalesce(machine.name = mute.machine, true)"
/* SQL for whether a test is muted on a machine, from their ids. The test's may be NULL. */
#define TEST_IS_MUTED(test_id, machine_id) "((coalesce(" test_id ", 0), " machine_id ") IN (" MUTED_PAIRS "))"
/* The same for a row of `step`. */
#define STEP_IS_MUTED TEST_IS_MUTED("step.test_id", "step.machine_id")

/* The ids of tests, in ascending order. */
struct muted_tests VECTOR_OF(int64_t);

/* Adds the tests that are muted on the machine to the empty *out, which the caller clears. */
MUST_USE struct error *muted_tests_load(struct db *db, int64_t machine_id, struct muted_tests *out);
bool muted_tests_has(const struct muted_tests *muted, int64_t test_id);

struct mute {
	const char *test;
	const char *machine; /* NULL for all. */
	const char *suite;   /* May be NULL if only one suite fits. */
	const char *reason;  /* NULL leaves that of an earlier mute, and "" clears it. */
};

/* ERR_NOT_FOUND for an unknown test or machine, ERR_CONFLICT if several suites fit, ERR_LIMIT for a long reason. */
MUST_USE struct error *mute_add(struct db *db, const struct mute *mute);
/*
 * Without a machine, it removes all of the test's mutes. ERR_NOT_FOUND if there is none. ERR_CONFLICT if several suites
 * fit, or if a machine is given and the test is muted on all.
 */
MUST_USE struct error *mute_remove(struct db *db, const struct mute *mute);

enum { MUTES_SUITE, MUTES_TEST, MUTES_MACHINE, MUTES_SINCE, MUTES_REASON };
/* Rows of suite, test, machine, since and reason. Either filter may be NULL. A mute on all machines fits any. */
MUST_USE struct error *mutes_list(struct db *db, const char *suite, const char *machine, struct rows **out);
