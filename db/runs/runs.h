/* runs.h: finding and loading stored runs. A run that does not exist is ERR_NOT_FOUND. */
#pragma once

#include "model/run.h"

struct db;
struct db_array;
struct rows;
struct suite;

/* SQL for whether the run `other` is one of those that `run` stands for. `pooled` is as in struct run_ref. */
#define IN_POOL(other, run, pooled)                                                                         \
	"(" other ".machine_id = " run ".machine_id AND " other ".order_id = " run ".order_id AND (" pooled \
	" OR " other ".id = " run ".id))"

/*
 * SQL for a row about all runs at the order of `run`: ids, start_time, end_time, tests, profiles and failed_profiles.
 */
/* clang-format off */
#define POOL_OF(run) \
	"LATERAL (SELECT ids, start_time, end_time," \
	"  CASE WHEN is_one THEN tests ELSE (SELECT count(DISTINCT test_id) FROM result WHERE run_id = ANY (ids)) END tests," \
	"  CASE WHEN is_one THEN profiles ELSE readable END profiles," \
	"  CASE WHEN is_one THEN failed_profiles ELSE recorded - readable END failed_profiles" \
	" FROM (SELECT array_agg(id ORDER BY id) ids, count(*) = 1 is_one, min(start_time) start_time," \
	"   max(end_time) end_time, sum(tests) tests, sum(profiles) profiles, sum(failed_profiles) failed_profiles" \
	"  FROM run other WHERE " IN_POOL("other", run, "true") ") runs," \
	" LATERAL (SELECT count(DISTINCT test_id) recorded, count(DISTINCT test_id) FILTER (WHERE error IS NULL) readable" \
	"  FROM profile WHERE run_id = ANY (ids) AND NOT is_one) recordings)"
/* clang-format on */

struct run_ids VECTOR_OF(int64_t);

/*
 * From an id, which means that run alone, or a name, which means all runs at the order and gives the last one's id:
 * MACHINE@ORDER, MACHINE@BRANCH/ORDER, MACHINE@try/LABEL or @ID. ORDER may be "latest" or the start of a git hash.
 * Without a branch, the main line is tried first.
 */
MUST_USE struct error *run_find(struct db *db, const char *name, struct run_ref *out);
/* The same, with a machine's name taken as one of that suite, unless that is NULL. An id needs no suite. */
MUST_USE struct error *run_find_in_suite(struct db *db, const char *suite, const char *name, struct run_ref *out);
/* Appends the ids of the runs that it stands for, in ascending order. */
MUST_USE struct error *run_ids_add(struct db *db, struct run_ref ref, struct run_ids *ids);
struct error *no_such_run(int64_t id);

/*
 * With its tests by name and their measurements by metric and sample. metric_names are the suite's, in its order.
 * machine_fields are the machine's as of this run. Profiles are loaded separately, by db/profiles/profiles.h.
 */
MUST_USE struct error *run_load(struct db *db, struct run_ref ref, struct run **out);

/* The same with only that test, or with all for NULL. ERR_NOT_FOUND if the run lacks it. */
MUST_USE struct error *run_load_test(struct db *db, struct run_ref ref, const char *test, struct run **out);

/* Adds the tests with these ids to a run that has the suite's metric names, pooled over the stored runs. */
MUST_USE struct error *run_add_results(struct db *db, struct run_ids ids, const struct db_array *tests,
				       const struct suite *suite, struct run *run);

/* The first columns of a query on the table `result`, for result_read_row(). */
#define MEASUREMENT_COLUMNS "result.metrics, result.samples, result.numbers, result.hashes"
enum { MEASUREMENT_COLUMN_COUNT = 4 };

/* Appends the row's measurements, whose metrics are numbered as in the suite. Hashes are kept in `arena`. */
void result_read_row(const struct rows *rows, size_t row, struct arena *arena, struct test_result *out);
