/*
 * run_writer.h: stores a run, profile by profile, inside the caller's transaction. Write one run a transaction.
 * No lock that another run could wait for is taken before run_writer_finish(), so commit soon after it.
 */
#pragma once

#include "db/machine.h"
#include "model/profile.h"
#include "model/suite.h"

/* What to do if the machine already has a run at that order. */
enum merge_rule {
	MERGE_REJECT,
	MERGE_REPLACE, /* Deletes the earlier runs, and all their data. The new one keeps the latest id. */
	MERGE_APPEND,
};

/* From "reject", "replace" or "append". NULL leaves *out alone. ERR_INPUT for another word. */
MUST_USE struct error *merge_rule_parse(const char *word, enum merge_rule *out);

struct run_options {
	enum merge_rule merge;
	enum select_machine select_machine;
	const char *machines; /* A shell pattern that the machine must match, or NULL. */
	double arrival;	      /* When it was accepted, or 0 for now. */
	bool has_recordings;  /* Profiles may yet come. */
	int64_t job;	      /* The job that stores it, or 0. */
	bool is_queueing;     /* It is not stored now, and can wait for the jobs ahead of it. */
	bool adds_metrics;    /* As model/new_metrics.h says. Otherwise a metric that the suite lacks is refused. */
	struct suite_metrics described_metrics;
};

struct run_receipt {
	int64_t run_id, machine_id, order_id;
	bool replaced, added_machine;
	size_t added_tests; /* Names that the suite had not seen. */
	size_t profiles;
	const char *warning;		/* About its date, or NULL. It lives as long as the run. */
	const char *rename_warning;	/* Likewise about names from before a rename. */
	const char *order_warning;	/* And about its place in the history. */
	struct strings metric_warnings; /* And about new metrics. */
};

struct run_writer;

/*
 * Conforms the run, which must outlive the writer, to its suite. ERR_NOT_FOUND for an unknown suite, ERR_INPUT for a
 * run that does not fit it or lacks its machine or order, and ERR_CONFLICT for a machine that does not match, and as
 * db/runs/run_place.h says. `options` may be NULL.
 */
MUST_USE struct error *run_writer_begin(struct db *db, struct run *run, const struct run_options *options,
					struct run_writer **out);
/*
 * Call it once for a test, with its profile or with the reason why it has none. A new test is added to the run. The
 * profile may be freed at once.
 */
MUST_USE struct error *run_writer_add_profile(struct run_writer *writer, const char *test,
					      const struct profile *profile, const char *error);
/* Writes the rest, sets run->id and queues the analysis. May still find a conflict. `receipt` may be NULL. */
MUST_USE struct error *run_writer_finish(struct run_writer *writer, struct run_receipt *receipt);
/* After that: the name under which a test was stored, which differs if it has been renamed. */
const char *run_writer_stored_name(const struct run_writer *writer, const char *test);
void run_writer_free(struct run_writer *writer);
DEFINE_DROP(run_writer, run_writer_free)

/*
 * The checks of run_writer_begin() alone, for refusing a run before it is queued. With a job among the options, it also
 * reserves the run's place for that job, and the machine stays locked, so commit soon. Only the receipt's
 * warnings are set.
 */
MUST_USE struct error *run_check(struct db *db, struct run *run, const struct run_options *options,
				 struct run_receipt *receipt);

/*
 * For a stored run, of which `run` has only the id: the profiles that are added take the place of those that their
 * tests have. ERR_NOT_FOUND if the run has gone.
 */
MUST_USE struct error *run_writer_reopen(struct db *db, struct run *run, struct run_writer **out);
