/* totals_reader.h: gives stored profiles their symbols and totals. For db/profiles/profiles.c, inside its snapshot. */
#pragma once

#include "db/pg/rows.h"
#include "db/profiles/profiles.h"

/*
 * SQL for profile_parts_query(): a table's rows for each profile in turn. The profile's index comes before the columns.
 * OFFSET 0 keeps the planner to the index, however stale its statistics.
 */
#define OF_EACH_PROFILE(columns, table, order)                                                          \
	"SELECT number - 1, " columns " FROM unnest($1, $2) WITH ORDINALITY wanted(run, test, number)," \
	" LATERAL (SELECT * FROM " table " WHERE run_id = run AND test_id = test OFFSET 0) part"        \
	" ORDER BY number, " order

MUST_USE struct error *profile_parts_query(struct db *db, const char *sql, const struct stored_profiles *profiles,
					   struct rows **out);
struct profile *profile_of_part(const struct stored_profiles *profiles, const struct rows *rows, size_t row);

/* The profiles must have their events. */
MUST_USE struct error *totals_load(struct db *db, struct stored_profiles *profiles);
