/* search.h: finding things by a part of their names. */
#pragma once

#include "model/run.h"

struct db;

enum { SEARCH_MOST = 50, SEARCH_MOST_WORDS = 200 };

/*
 * Names that hold every word, in any letter case; at most SEARCH_MOST of each kind. A test is also found by its old
 * names, a machine by its branches, and a patch run by its revision. Functions are those that are hot in some series'
 * latest order with profiles, each in the test where it has the greatest `share`.
 *
 *   {"tests": [{"suite", "name"}], "machines": [{"suite", "name"}],
 *    "revisions": [{"suite", "order", "machine", "run", "time", "branch"}],
 *    "functions": [{"name", "binary", "machine", "run", "test", "share", "tests"}]}
 */
MUST_USE struct error *search_names(struct db *db, const char *text, json_t **out);
