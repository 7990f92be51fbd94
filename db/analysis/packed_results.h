/*
 * packed_results.h: what statistics need of a run, packed into one value, since PostgreSQL takes microseconds to send
 * each row of arrays.
 *
 * After a version byte, for each test: varints for its id, its flags, a fingerprint of its binary's hash and its count
 * of values; then for each value a varint for its slot and a little-endian binary64. Values of one slot are adjacent.
 * With FLAG_COVERAGE, two varints for each timed kind follow, which say what its total covers. Without it, the totals
 * cover only the user's code. With FLAG_PROGRAM, a varint is the checksum of the profile's program. FLAG_REPEATS, which
 * only pooled results have, adds a varint for each slot that has values.
 */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"
#include "db/pg/db.h"
#include "model/profile_totals.h"
#include "model/suite.h"

/* The first slots hold a profile's total of each timed kind. The suite's metrics follow, by position. */
#define SLOT_OF_METRIC(position) (TIMED_KINDS + (position))

struct packed_result {
	int64_t test_id;
	bool failed, has_profile;
	uint32_t binary, program;
	struct total_coverage coverage[TIMED_KINDS];
	VECTOR(struct packed_value {
		uint64_t slot;
		double number;
	}) values;
	VECTOR(uint64_t) repeats; /* Empty, or for each slot in `values`, how many runs after the first had it. */
};

static inline void packed_result_clear(struct packed_result *entry)
{
	vector_clear(&entry->values);
	vector_clear(&entry->repeats);
}

#define AUTO_PACKED_RESULT __attribute__((cleanup(packed_result_clear))) struct packed_result

/* For queries that packed_result_from_row() reads: the columns, and the tables, of which `result` is one. */
#define RESULT_COLUMNS                                                                                        \
	"result.test_id, metrics, numbers, hashes, profile.origin IS NOT NULL, events.names, events.periods," \
	" events.missed, profile.binaries, profile.binary_periods, profile.checksums"
#define RESULT_PROFILE_JOIN                                                                                      \
	" LEFT JOIN profile ON profile.run_id = result.run_id AND profile.test_id = result.test_id"              \
	" LEFT JOIN LATERAL ("                                                                                   \
	"  SELECT array_agg(name ORDER BY position) names, array_agg(period::float8 ORDER BY position) periods," \
	"   array_agg(missed ORDER BY position) missed"                                                          \
	"  FROM profile_event"                                                                                   \
	"  WHERE run_id = profile.run_id AND test_id = profile.test_id AND NOT profile.incomplete) events ON true"
enum { RESULT_COLUMN_COUNT = 11 };

/* Reuses the entry's vector. Returns the binary's hash, which may be empty. */
struct bytes packed_result_from_row(const struct suite *suite, const struct rows *rows, size_t row,
				    struct packed_result *entry);

/* One test of a run that is being stored. */
struct new_result {
	int64_t test_id;
	struct test_result *test; /* With its measurements by position and sample. */
	const int16_t *positions; /* Of the run's metrics in the suite. */
	struct profile_times times;
};

/* Appends the test to a run's packed results. `out` starts empty. */
void packed_results_add(const struct suite *suite, const struct new_result *result, struct buffer *out);
MUST_USE struct error *packed_results_store(struct db *db, int64_t run, struct bytes packed);

/* Appends the packed results for a run's stored rows. */
MUST_USE struct error *packed_results_build(struct db *db, const struct suite *suite, int64_t run, struct buffer *out);
/* Stores packed results for those of the machine's latest runs, and of its runs at this order, that lack them. */
MUST_USE struct error *packed_results_refresh(struct db *db, int64_t machine_id, int64_t order_id);

/* False for another version, which the caller then builds again. */
bool packed_results_open(struct bytes packed, struct cursor *out);
/* Call it while the cursor has bytes left. Reuses the entry's vector. */
MUST_USE struct error *packed_results_next(struct cursor *cursor, struct packed_result *entry);

/*
 * Adds what a later run at the same order has of the test. Its samples join the others, but a run in which the test
 * failed is left out once it has been run again. Of two profiles, the cheaper one counts.
 */
void packed_result_pool(struct packed_result *entry, const struct packed_result *later);

/* Where a test's entry is in one run's packed results. Those are one value in the database, and so under 1 GiB. */
struct entry_location {
	int64_t test_id;
	uint32_t run, offset;
};

struct entry_locations VECTOR_OF(struct entry_location);

/* Lists the entries of opened packed results, by test and then by run. */
MUST_USE struct error *packed_results_locate(const struct cursor *runs, size_t count, struct entry_locations *out);
/* Appends packed results that have each test of these runs once. The runs are of one order, and the oldest is first. */
MUST_USE struct error *packed_results_pool(const struct cursor *runs, size_t count, struct buffer *out);
