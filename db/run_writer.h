/*
 * run_writer.h: stores a run, profile by profile, inside the caller's transaction. Write one run a transaction.
 * No lock that another run could wait for is taken before run_writer_finish(), so commit soon after it.
 */
#pragma once

#include "db/machine.h"
#include "db/run.h"
#include "resolver/profile.h"

/* What to do if the machine already has a run at that order. */
enum merge_rule {
	MERGE_REJECT,
	MERGE_REPLACE, /* Deletes the earlier runs, and all that hangs on them. The new one keeps the latest id. */
	MERGE_APPEND,
};

/* From "reject", "replace" or "append". NULL leaves *out alone. ERR_INPUT for another word. */
MUST_USE struct error *merge_rule_parse(const char *word, enum merge_rule *out);

struct run_options {
	enum merge_rule merge;
	enum select_machine select_machine;
};

struct run_receipt {
	int64_t run_id, machine_id, order_id;
	bool replaced, added_machine;
	size_t added_tests; /* Names that the suite had not seen. */
	size_t samples, profiles, failed_profiles;
};

struct run_writer;

/*
 * Conforms the run, which must outlive the writer, to its suite. ERR_NOT_FOUND for an unknown suite, ERR_INPUT for a
 * run that does not fit it or lacks its machine or order, and ERR_CONFLICT for a duplicate or a machine that does not
 * match. `options` may be NULL.
 */
MUST_USE struct error *run_writer_begin(struct db *db, struct run *run, const struct run_options *options,
					struct run_writer **out);
/* Adds the test to the run if it is new. A test has one profile, or one failure. The profile may be freed at once. */
MUST_USE struct error *run_writer_add_profile(struct run_writer *writer, const char *test,
					      const struct profile *profile);
/* Keeps, in place of the profile, why the test's recording could not be read. */
MUST_USE struct error *run_writer_add_failure(struct run_writer *writer, const char *test, const char *message);
/* Writes the rest, sets run->id and queues the analysis. May still find a conflict. `receipt` may be NULL. */
MUST_USE struct error *run_writer_finish(struct run_writer *writer, struct run_receipt *receipt);
void run_writer_free(struct run_writer *writer);
DEFINE_DROP(run_writer, run_writer_free)

/* The checks of run_writer_begin() alone, for refusing a run before it is queued. */
MUST_USE struct error *run_check(struct db *db, struct run *run, const struct run_options *options);

/*
 * Puts a profile in place of the one (or the failure) that a stored test has, and queues the analysis. The row of
 * `profile` keeps its key (run_id, test_id), so what refers to that stays. ERR_NOT_FOUND if the run or the profile has
 * gone. Inside a transaction, change one run only.
 */
MUST_USE struct error *profile_replace(struct db *db, int64_t run, const char *test, const struct profile *profile);
