/* search.h: finding things by a part of their names. */
#pragma once

#include "base/json.h"

struct db;

enum {
	SEARCH_USUAL_LIMIT = 50,
	SEARCH_GREATEST_LIMIT = 1000,
	SEARCH_GREATEST_OFFSET = 100000000,
	SEARCH_MOST_WORDS = 200
};

struct search_query {
	const char *text;
	const char *suite;     /* NULL for all. */
	int64_t offset, limit; /* The part of each kind's matches that is listed. */
};

/*
 * Names that hold every word, as views/search/search_words.h says. A test is also found by its old names, a machine by
 * its branches, a patch run by its revision, and a run by its name, such as MACHINE@ORDER. Functions are those that are
 * hot in some series' latest order with profiles, once for each suite, in the test where they have the greatest
 * `share`. Statics of different files are different functions, and FILE:NAME finds one. `counts` has the number of all
 * matches of each kind.
 *
 *   {"tests": [{"suite", "name"}], "machines": [{"suite", "name"}],
 *    "revisions": [{"suite", "order", "machine", "run", "time", "branch"}],
 *    "functions": [{"suite", "name", "source_file", "binary", "machine", "branch", "run", "test", "share", "tests"}],
 *    "counts": {"tests", "machines", "revisions", "functions"}}
 */
MUST_USE struct error *search_names(struct db *db, const struct search_query *query, json_t **out);

/* What was found of one kind. The list is a new reference. */
struct search_result {
	json_t *list;
	size_t count;
};
