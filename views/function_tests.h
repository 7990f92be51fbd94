/* function_tests.h: the tests of one run in which a function is hot. */
#pragma once

#include "base/json.h"
#include "model/run.h"

struct db;

struct function_tests_query {
	struct run_ref run;
	const char *symbol; /* As for model/functions/name_query.h. */
	const char *event;  /* In any spelling. NULL for each profile's first. */
	/* Where the function was seen, or NULL. With both, each row says whether it is of that same binary. */
	const char *test, *binary;
};

/*
 * A new array of openapi.json's FunctionTest, greatest share first. It has a row for each function of that name that
 * is above the threshold in a test. model/functions/suite_functions.h says which are the same.
 */
MUST_USE struct error *function_tests_load(struct db *db, const struct function_tests_query *query, json_t **out);
