/* top.h: the hottest functions of a run, over all its tests. */
#pragma once

#include "base/json.h"
#include "db/profiles/profiles.h"
#include "views/run_list.h"

enum top_sort { TOP_BY_COST, TOP_BY_MEAN_SHARE };
/* Their names, and then NULL. */
extern const char *const top_sort_names[];

struct top_query {
	struct run_ref run;
	const char *event; /* In any spelling. NULL for the measure of time that most tests have. */
	enum top_sort sort;
	int64_t limit; /* 0 for all functions. */
};

/* A part of the suite's cost. */
struct top_part {
	struct cost cost;
	double share;	   /* Of the sum of all tests, so a long test weighs more. */
	double mean_share; /* The mean of its shares of each test, so all weigh the same. */
};

/* A cost within one test. */
struct top_test {
	const char *name;
	struct cost cost;
	double share;
};

struct top_function {
	const char *name, *binary;  /* As in the costliest test. */
	const char *source_file;    /* Only if that tells it from a namesake. */
	const char *qualified_name; /* See model/functions/name_query.h. */
	struct aliases aliases;
	struct top_part part;
	size_t tests;		   /* Those that list it. */
	struct top_test costliest; /* Its share is of that test. */
};

/* Owns all that it points to. The functions and the three other parts add up to the total. */
struct top_report {
	struct arena arena;
	struct run_list *summary; /* Of this one run. */
	struct stored_profiles *profiles;
	const char *event;
	enum top_sort sort;
	VECTOR(struct top_event {
		const char *name;
		size_t tests;
	}) events; /* All that the run has. */
	VECTOR(struct top_omission { const char *test, *reason; }) left_out;
	struct strings notes; /* Sentences on what makes the tests weigh unevenly. */

	size_t tests; /* Those that count. */
	struct cost total;
	struct top_test longest; /* Its share is of the suite. */
	size_t function_count;	 /* Whatever the limit. */
	VECTOR(struct top_function) functions;
	struct top_part others, below_threshold, unresolved;
};

/* ERR_NOT_FOUND if the run has no readable profile, or none with samples of the event. */
MUST_USE struct error *top_report_load(struct db *db, const struct top_query *query, struct top_report **out);
void top_report_free(struct top_report *report);
DEFINE_DROP(top_report, top_report_free)

/* Appends openapi.json's Top to an empty buffer. */
void top_report_write(const struct top_report *report, struct buffer *out);
