#include "views/health_queries.h"

#include <math.h>

#include "db/machine.h"
#include "db/pg/db.h"

struct error *health_check(struct db *db)
{
	int64_t read_only;
	TRY(db_query_i64(db, "SELECT current_setting('transaction_read_only')::boolean", DB_NO_ARGS, &read_only));
	return read_only ? error_new(ERR_TRANSIENT, "the database is read-only") : NULL;
}

struct error *health_job_times(struct db *db, struct arena *arena, struct job_times_list *out)
{
	static const char sql[] =
		"SELECT kind, max(seconds) AS slowest,"
		"  percentile_disc(0.5) WITHIN GROUP (ORDER BY seconds) AS median,"
		"  percentile_disc(0.95) WITHIN GROUP (ORDER BY seconds) AS slow"
		" FROM ("
		"  SELECT kind, state, extract(epoch FROM finished_at - started_at)::float8 AS seconds"
		"  FROM job"
		"  ORDER BY id DESC"
		"  LIMIT 1000) latest"
		" WHERE state = 'done' AND seconds IS NOT NULL"
		" GROUP BY kind"
		" ORDER BY kind";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct job_times *times = vector_add(out);
		times->kind = arena_text(arena, rows_text(rows, i, 0));
		times->slowest = rows_double(rows, i, 1);
		times->median = rows_double(rows, i, 2);
		times->percentile_95 = rows_double(rows, i, 3);
	}
	return NULL;
}

struct error *health_latest_runs(struct db *db, struct arena *arena, struct latest_runs *out)
{
	static const char sql[] =
		"SELECT DISTINCT ON (s.name, m.name) s.name AS suite, m.name AS machine, r.failed_profiles,"
		"  extract(epoch FROM now() - r.stored_at)::float8 AS age,"
		"  (SELECT sum((SELECT coalesce(sum(samples), 0) FROM profile_unresolved"
		"     WHERE run_id = r.id AND test_id = p.test_id))"
		"    / nullif(sum((SELECT sum(samples) FROM profile_event"
		"     WHERE run_id = r.id AND test_id = p.test_id)), 0)"
		"   FROM profile p"
		"   WHERE p.run_id = r.id AND p.origin = 'perf')::float8 AS unresolved"
		" FROM machine m"
		" JOIN suite s ON s.id = m.suite_id,"
		" LATERAL (SELECT * FROM run WHERE machine_id = m.id ORDER BY position DESC, id DESC LIMIT 1) r"
		" WHERE " IS_HISTORY("m") " ORDER BY s.name, m.name, m.branch IS NOT NULL, r.stored_at DESC";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct latest_run *run = vector_add(out);
		run->suite = arena_text(arena, rows_text(rows, i, 0));
		run->machine = arena_text(arena, rows_text(rows, i, 1));
		run->gauges[GAUGE_FAILED_PROFILES] = rows_double(rows, i, 2);
		run->gauges[GAUGE_AGE] = rows_double(rows, i, 3);
		run->gauges[GAUGE_UNRESOLVED] = rows_is_null(rows, i, 4) ? NAN : rows_double(rows, i, 4);
	}
	return NULL;
}
