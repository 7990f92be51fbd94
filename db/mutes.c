#include "db/mutes.h"

#include "db/pg/db.h"

enum { LONGEST_REASON = 2000 };

struct error *muted_tests_load(struct db *db, int64_t machine_id, struct muted_tests *out)
{
	static const char sql[] =
		"SELECT DISTINCT test_id FROM (" MUTED_PAIRS ") muted WHERE machine_id = $1 ORDER BY 1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(out, rows_i64(rows, row, 0));
	return NULL;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

bool muted_tests_has(const struct muted_tests *muted, int64_t test_id)
{
	return muted->count && bsearch(&test_id, muted->items, muted->count, sizeof test_id, compare_ids);
}

/* The first columns of a query for the suites that fit a mute. */
#define FITTING_SUITES "SELECT count(DISTINCT suite.id), string_agg(DISTINCT suite.name, ', '), min(suite.id)"
enum { SUITE_COUNT, SUITE_NAMES, SUITE_ID };

static struct error *check_one_suite(const struct rows *suites, const struct mute *mute)
{
	if (rows_i64(suites, 0, SUITE_COUNT) > 1)
		return error_new(ERR_CONFLICT, "several suites have a test %s: name one of %s", mute->test,
				 rows_text(suites, 0, SUITE_NAMES));
	return NULL;
}

struct error *mute_add(struct db *db, const struct mute *mute)
{
	static const char find[] =
		FITTING_SUITES " FROM suite"
			       " JOIN test ON test.suite_id = suite.id AND test.name = $2"
			       " WHERE ($1 IS NULL OR suite.name = $1)"
			       "  AND ($3 IS NULL OR suite.id IN (SELECT suite_id FROM machine WHERE name = $3))";
	static const char add[] = "WITH earlier AS ("
				  "  UPDATE mute"
				  "  SET reason = nullif(coalesce($4, reason), '')"
				  "  WHERE suite_id = $1 AND test = $2 AND machine IS NOT DISTINCT FROM $3"
				  "  RETURNING true)"
				  " INSERT INTO mute (suite_id, test, machine, reason)"
				  " SELECT $1, $2, $3, nullif($4, '')"
				  " WHERE NOT EXISTS (TABLE earlier)"
				  " ON CONFLICT DO NOTHING";
	if (mute->reason && strlen(mute->reason) > LONGEST_REASON)
		return error_new(ERR_LIMIT, "the reason is longer than the limit of %d bytes", LONGEST_REASON);
	SCOPED(rows) suites = NULL;
	TRY(db_query(db, find, DB_ARGS(db_text(mute->suite), db_text(mute->test), db_text(mute->machine)), &suites));
	if (!rows_i64(suites, 0, SUITE_COUNT))
		return error_new(ERR_NOT_FOUND, "%s%s has %s test %s%s%s", mute->suite ? "the suite " : "no suite",
				 mute->suite ?: "", mute->suite ? "no" : "a", mute->test,
				 mute->machine ? " with a machine " : "", mute->machine ?: "");
	TRY(check_one_suite(suites, mute));
	return db_exec(db, add,
		       DB_ARGS(db_i64(rows_i64(suites, 0, SUITE_ID)), db_text(mute->test), db_text(mute->machine),
			       db_text(mute->reason)),
		       NULL);
}

struct error *mute_remove(struct db *db, const struct mute *mute)
{
	enum { IS_MUTED_ON_ALL = SUITE_ID + 1 };
	static const char find[] =
		FITTING_SUITES ", bool_or(machine IS NULL)"
			       " FROM suite"
			       " JOIN mute ON suite_id = suite.id AND test = $2"
			       " WHERE ($1 IS NULL OR suite.name = $1) AND coalesce(machine = $3, true)";
	static const char remove[] = "DELETE FROM mute"
				     " WHERE suite_id = $1 AND test = $2 AND ($3 IS NULL OR machine = $3)";
	SCOPED(rows) suites = NULL;
	TRY(db_query(db, find, DB_ARGS(db_text(mute->suite), db_text(mute->test), db_text(mute->machine)), &suites));
	if (!rows_i64(suites, 0, SUITE_COUNT))
		return error_new(ERR_NOT_FOUND, "%s is not muted%s%s", mute->test, mute->machine ? " on " : "",
				 mute->machine ?: "");
	TRY(check_one_suite(suites, mute));
	if (mute->machine && rows_bool(suites, 0, IS_MUTED_ON_ALL))
		return error_new(ERR_CONFLICT, "%s is muted on all machines: unmute it without naming one", mute->test);
	return db_exec(db, remove,
		       DB_ARGS(db_i64(rows_i64(suites, 0, SUITE_ID)), db_text(mute->test), db_text(mute->machine)),
		       NULL);
}

struct error *mutes_list(struct db *db, const char *suite, const char *machine, struct rows **out)
{
	static const char sql[] = "SELECT suite.name suite, test, machine, since, reason"
				  " FROM mute"
				  " JOIN suite ON suite.id = suite_id"
				  " WHERE coalesce(suite.name = $1, true) AND coalesce(machine = $2, true)"
				  " ORDER BY suite.name, test, machine NULLS FIRST";
	return db_query(db, sql, DB_ARGS(db_text(suite), db_text(machine)), out);
}
