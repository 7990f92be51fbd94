/* runs.h: finding and loading stored runs. A run that does not exist is ERR_NOT_FOUND. */
#pragma once

#include "model/run.h"

struct db;
struct rows;

/* From an id or MACHINE@ORDER, where ORDER may be "latest" or the start of a git hash. Of appended runs, the last. */
MUST_USE struct error *run_find(struct db *db, const char *name, int64_t *id);

/*
 * With its tests by name and their measurements by metric and sample. metric_names are the suite's, in its order.
 * machine_fields are the machine's as of this run. Profiles are loaded separately, by db/profiles/profiles.h.
 */
MUST_USE struct error *run_load(struct db *db, int64_t id, struct run **out);

/* The same with only that test, or with all for NULL. ERR_NOT_FOUND if the run lacks it. */
MUST_USE struct error *run_load_test(struct db *db, int64_t id, const char *test, struct run **out);

/* The first columns of a query on the table `result`, for result_read_row(). */
#define MEASUREMENT_COLUMNS "result.metrics, result.samples, result.numbers, result.hashes"
enum { MEASUREMENT_COLUMN_COUNT = 4 };

/* Appends the row's measurements, whose metrics are numbered as in the suite. Hashes are kept in `arena`. */
void result_read_row(const struct rows *rows, size_t row, struct arena *arena, struct test_result *out);
