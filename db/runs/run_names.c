/* run_names.c: from what a user calls a run to its id. */
#include "base/text.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/order.h"
#include "db/runs/runs.h"

enum name_match { MATCH_EXACT, MATCH_LATEST, MATCH_PREFIX, MATCH_DIRTY_PREFIX };

/* A machine's name, a branch and an order may hold an @ or a /, so the name is matched against what is stored. */
static struct error *find_by_name(struct db *db, const char *suite, const char *name, int64_t *id)
{
	enum { RUN, MATCH, IS_UNNAMED_BRANCH, ORDER };
	/* The best match first. For each, the last run of each suite and branch and, for a prefix, of each order. */
	/* clang-format off */
	static const char sql[] =
		"SELECT DISTINCT ON (match, unnamed, m.suite_id, m.branch, CASE WHEN match >= $4 THEN o.id END)"
		"  run.id, match, unnamed, o.name"
		" FROM machine m,"
		" LATERAL substr($1, length(m.name) + 2) rest,"
		" LATERAL (SELECT rest, m.branch IS NOT NULL AND " IS_HISTORY("m")
		"  UNION ALL SELECT substr(rest, slash + 1), false"
		"  FROM generate_series(1, length(rest)) slash"
		"  WHERE substr(rest, slash, 1) = '/' AND " IS_HISTORY("m") " AND " IS_ON_BRANCH("m", "left(rest, slash - 1)")
		" ) reading(wanted, unnamed)"
		" JOIN run ON true"
		" JOIN run_order o ON o.id = run.order_id,"
		" LATERAL (SELECT CASE WHEN o.name = wanted THEN $2"
		"   WHEN NOT " IS_HISTORY("m") " THEN NULL"
		"   WHEN wanted = 'latest' THEN $3"
		"   WHEN " ORDER_HAS_PREFIX("o.name", "wanted", "$5") " THEN $4 + " ORDER_IS_DIRTY("o.name") "::int"
		"  END) kind (match)"
		" WHERE starts_with($1, m.name || '@') AND run.machine_id = m.id AND match IS NOT NULL"
		"  AND ($6::text IS NULL OR m.suite_id = (SELECT id FROM suite WHERE name = $6))"
		" ORDER BY match, unnamed, m.suite_id, m.branch, CASE WHEN match >= $4 THEN o.id END,"
		"  m.id DESC, position DESC, run.id DESC";
	/* clang-format on */
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(name), db_i32(MATCH_EXACT), db_i32(MATCH_LATEST), db_i32(MATCH_PREFIX),
			     db_i32(SHORTEST_HASH_PREFIX), db_text(suite)),
		     &rows));
	AUTO_ORDER_CACHE orders = { 0 };
	int64_t found = 0;
	for (size_t row = 0; row < rows_count(rows); row++) {
		if (found && (rows_i64(rows, row, MATCH) != rows_i64(rows, row - 1, MATCH) ||
			      rows_bool(rows, row, IS_UNNAMED_BRANCH) != rows_bool(rows, row - 1, IS_UNNAMED_BRANCH)))
			break;
		int64_t run = rows_i64(rows, row, RUN);
		bool fits = true;
		if (rows_i64(rows, row, MATCH) >= MATCH_PREFIX)
			TRY(order_check_hash(db, &orders, run, rows_text(rows, row, ORDER), &fits));
		if (fits && found)
			return error_new(
				ERR_INPUT, "%s fits the runs %" PRId64 " and %" PRId64 ": use %s", name, found, run,
				rows_bool(rows, row, IS_UNNAMED_BRANCH) ? "MACHINE@BRANCH/ORDER or an id" : "an id");
		if (fits)
			found = run;
	}
	if (!found)
		return error_new(ERR_NOT_FOUND,
				 "there is no run %s: a run is an id or MACHINE@ORDER, as `perfledger runs` lists them",
				 name);
	*id = found;
	return NULL;
}

struct error *run_find_in_suite(struct db *db, const char *suite, const char *name, struct run_ref *out)
{
	int64_t wanted = 0, found = 0;
	bool by_id = text_to_i64(name + (*name == '@'), &wanted);
	if (by_id)
		TRY(db_query_i64(db, "SELECT id FROM run WHERE id = $1", DB_ARGS(db_i64(wanted)), &found));
	else
		TRY(find_by_name(db, suite, name, &found));
	if (!found && *name == '@') /* From a link that has outlived its run. */
		return error_new(ERR_NOT_FOUND, "there is no run %" PRId64 ": it may have been replaced or deleted",
				 wanted);
	if (!found)
		return no_such_run(wanted);
	*out = (struct run_ref){ .id = found, .pooled = strchr(name, '@') };
	return NULL;
}

struct error *run_find(struct db *db, const char *name, struct run_ref *out)
{
	return run_find_in_suite(db, NULL, name, out);
}
