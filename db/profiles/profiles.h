/* profiles.h: loading stored profiles. */
#pragma once

#include "base/error.h"
#include "model/profile.h"
#include "model/run.h"

struct db;

/* What to load beside the totals. */
enum profile_parts {
	PROFILE_TOTALS = 0,
	PROFILE_CODE = 1,   /* The symbols' addresses, hits and code. */
	PROFILE_STACKS = 2, /* Frames and calls. */
	PROFILE_ALL = PROFILE_CODE | PROFILE_STACKS,
};

/* `test` may be NULL for a run with one profile. ERR_NOT_FOUND, with the reason, if there is none or a failed one. */
MUST_USE struct error *profile_load(struct db *db, struct run_ref run, const char *test, enum profile_parts parts,
				    struct profile **out);

struct stored_profile {
	int64_t id, run, test_id;
	size_t request; /* For profiles_load_of_tests(), an index into its tests. */
	const char *test;
	const char *error;	 /* Why there is no profile, or NULL. */
	struct profile *profile; /* NULL with an error. The caller may TAKE() it. */
};

struct stored_profiles {
	struct arena arena;
	VECTOR(struct stored_profile) list; /* By test name, as strcmp() sorts. */
};

/*
 * The totals of all the run's profiles, or with `test` of that one's, in a few queries. There may be none. Where pooled
 * runs have several of one test, the cheapest counts, as the best sample does.
 */
MUST_USE struct error *profiles_load(struct db *db, struct run_ref run, const char *test, struct stored_profiles **out);
/* The same for these tests. */
MUST_USE struct error *profiles_load_chosen(struct db *db, struct run_ref run, struct strings tests,
					    struct stored_profiles **out);
/* Those with PROFILE_CODE, in a few queries more. */
MUST_USE struct error *profiles_load_with_code(struct db *db, struct run_ref run, struct strings tests,
					       struct stored_profiles **out);
/* The totals for one test in several runs, without pooling. The list follows their order. */
MUST_USE struct error *profiles_load_across(struct db *db, const int64_t *runs, size_t count, const char *test,
					    struct stored_profiles **out);
/* The same for several tests. The list follows their order, and within each that of the runs. */
MUST_USE struct error *profiles_load_of_tests(struct db *db, const int64_t *runs, size_t count, struct strings tests,
					      struct stored_profiles **out);
/* For qsort: by test, and of those at one order, the one that counts first. */
int stored_profile_compare(const void *a, const void *b);
/* NULL if the test has neither a profile nor a failure. */
struct stored_profile *stored_profiles_find(const struct stored_profiles *profiles, const char *test);
void stored_profiles_free(struct stored_profiles *profiles);
DEFINE_DROP(stored_profiles, stored_profiles_free)
