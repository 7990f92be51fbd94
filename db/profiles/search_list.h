/*
 * search_list.h: the functions of each run at a series' latest order with profiles, as one value, so that a search
 * reads a few megabytes and no row of totals. Only the first event counts. Where a list is missing, it is made from the
 * totals.
 *
 * A static function's name is listed after its source file and SEARCH_FILE_END.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/names.h"
#include "base/packing.h"
#include "model/profile.h"

struct db;

#define SEARCH_FILE_END '\n'

/* SQL for the ids of the runs that are searched, of the series whose id is the given expression. */
/* clang-format off */
#define SEARCHED_RUNS(machine_id) \
	"(SELECT id FROM run WHERE machine_id = " machine_id " AND profiles > 0" \
	" AND position = (SELECT max(position) FROM run WHERE machine_id = " machine_id " AND profiles > 0)" \
	" AND NOT EXISTS (SELECT FROM patch WHERE run_id = run.id))"
/* clang-format on */
/* SQL for each `machine` beside each of its `searched.id`. */
#define MACHINES_AND_SEARCHED_RUNS "machine, LATERAL " SEARCHED_RUNS("machine.id") " searched"

/* A zeroed builder is empty. */
struct search_builder {
	struct names spelled; /* Those that are not listed as they were given. */
	VECTOR(struct listed_test {
		size_t test;
		uint64_t whole, unit; /* The event's total, and a number that divides each symbol's. */
	}) tests;
	VECTOR(struct listed_total {
		const char *name;
		uint32_t test, binary;
		uint64_t amount;
	}) totals;
};

/* `test` is an index into the `test_ids` below. `names` are those of the profile's symbols, and must outlive the
 * builder. */
void search_builder_add(struct search_builder *builder, size_t test, const struct profile *profile,
			struct strings names);
void search_builder_clear(struct search_builder *builder);
#define AUTO_SEARCH_BUILDER __attribute__((cleanup(search_builder_clear))) struct search_builder

/* For a new run with all its profiles: if it is the one that is searched, its list replaces the machine's. */
MUST_USE struct error *search_list_save(struct db *db, struct search_builder *builder, int64_t machine, int64_t run,
					const int64_t *test_ids);
/* For a run whose profiles change. */
MUST_USE struct error *search_list_forget(struct db *db, int64_t run);
/* Makes the lists that are missing. Call it outside any transaction. */
MUST_USE struct error *search_lists_refresh(struct db *db);

/* Replaces *frame with the run's list, compressed. */
MUST_USE struct error *search_list_load(struct db *db, int64_t run, struct buffer *frame);

/* One function in one test. */
struct search_total {
	int64_t test_id;
	uint32_t binary; /* Its position in the profile. */
	double share;	 /* NaN if the event has no cost. */
};

/* Goes through a list's names, as strcmp() sorts them. A zeroed one is empty. */
struct search_reader {
	struct buffer plain;
	struct bytes names;		    /* All of them, each with its terminator. */
	const char *name;		    /* The present one. */
	VECTOR(struct search_total) totals; /* Its own, once they have been read. */
	struct bytes packed_totals;
	VECTOR(struct listed_test) tests;
	struct unpacker in;
};

/* A reader may be opened again. */
MUST_USE struct error *search_reader_open(struct search_reader *reader, struct bytes frame);
/* False after the last name. */
bool search_reader_next(struct search_reader *reader);
MUST_USE struct error *search_reader_read_totals(struct search_reader *reader);
void search_reader_clear(struct search_reader *reader);
