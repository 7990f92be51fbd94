/* run.h: one stored run with its tests and their profiles' totals. */
#pragma once

#include "db/profiles/profiles.h"
#include "model/suite.h"
#include "views/run_list.h"

/* Owns all that it points to. */
struct run_detail {
	struct run_list *summary; /* Of this one run, with its fields. */
	struct run *run;	  /* Its metrics are numbered as in the suite. */
	struct suite *suite;
	struct stored_profiles *profiles;
};

/* With `test`, of only that test. ERR_NOT_FOUND if there is no such run, or it lacks the test. */
MUST_USE struct error *run_detail_load(struct db *db, struct run_ref run, const char *test, struct run_detail **out);
void run_detail_free(struct run_detail *detail);
DEFINE_DROP(run_detail, run_detail_free)

/* Appends openapi.json's RunDetail to an empty buffer. Without `with_profiles`, its tests have no key "profile". */
void run_detail_write(const struct run_detail *detail, bool with_profiles, struct buffer *out);
