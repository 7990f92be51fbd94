/* function_tests.h: the tests of one run in which a function is hot. */
#pragma once

#include "model/run.h"

struct db;

/*
 * The run's tests in which a function of that identity is above the threshold, greatest share of the first event
 * first: [{"test", "binary", "event", "period", "share"}]
 */
MUST_USE struct error *function_tests_load(struct db *db, struct run_ref run, const char *symbol, json_t **out);
