/* run_outline.h: what a run measured and what failed in it, several times as quickly as run_load() tells. */
#pragma once

#include "model/run.h"

struct db;

/*
 * Its tests, in any order, and its metric names as run_load() gives them, but no other fields. A test that failed has
 * all its measurements. Any other has one for each Real metric that it measured, without the number.
 */
MUST_USE struct error *run_outline_load(struct db *db, const char *suite, struct run_ref ref, struct run **out);
