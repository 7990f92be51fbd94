#include "views/overview.h"

#include <time.h>

#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"

enum { DAY_LENGTH = sizeof "2026-01-31" - 1 };

struct error *overview_machines(struct db *db, struct order_rows **out)
{
	enum { RUN_COLUMN = 5, ORDER_COLUMN };
	/* clang-format off */
	static const char sql[] =
		"WITH series AS ("
		"  SELECT *, max(last_heard) OVER own machine_heard, bool_or(branch IS NULL) OVER own has_main_line,"
		"   max(last_heard) OVER (PARTITION BY suite_id, name, branch) namesake_heard"
		"  FROM machine,"
		"  LATERAL (SELECT count(*) runs, max(end_time) last_heard FROM run WHERE machine_id = machine.id) totals"
		"  WHERE runs > 0 AND " IS_HISTORY("machine")
		"  WINDOW own AS (PARTITION BY suite_id, name))"
		" SELECT machine.id, suite.name suite, machine.name machine, machine.fields, runs, latest.id run,"
		"  run_order.name \"order\", pool.tests, pool.profiles, pool.failed_profiles, last_heard,"
		"  (branch IS NULL OR NOT has_main_line) AND last_heard = namesake_heard"
		"   AND now() - last_heard > greatest('36 hours', 2.5 * median_gap) quiet,"
		"  branch"
		" FROM series machine"
		" JOIN suite ON suite.id = machine.suite_id,"
		" LATERAL (SELECT * FROM run WHERE machine_id = machine.id ORDER BY position DESC, id DESC LIMIT 1) latest"
		" JOIN run_order ON run_order.id = latest.order_id,"
		" " POOL_OF("latest") " pool,"
		" LATERAL (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY gap) median_gap"
		"  FROM (SELECT end_time - lag(end_time) OVER (ORDER BY end_time) gap"
		"   FROM (SELECT max(end_time) end_time FROM run WHERE machine_id = machine.id"
		"    GROUP BY position ORDER BY position DESC LIMIT 10) recent"
		"  ) gaps) usual"
		" WHERE branch IS NULL OR last_heard > machine_heard - interval '30 days'"
		" ORDER BY suite.name, machine.name, branch NULLS FIRST, machine.id";
	/* clang-format on */
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	return order_rows_new(db, TAKE(rows), RUN_COLUMN, ORDER_COLUMN, out);
}

static bool is_day(const char *text)
{
	struct tm parts = { 0 };
	char spelled[DAY_LENGTH + 1];
	return strptime(text, "%Y-%m-%d", &parts) && timegm(&parts) >= 0 &&
	       strftime(spelled, sizeof spelled, "%Y-%m-%d", &parts) && strcmp(spelled, text) == 0;
}

/* clang-format off */
#define RUN_DAYS \
	"dated AS (SELECT id, machine_id, position, tests, (start_time AT TIME ZONE 'UTC')::date AS day" \
	" FROM run" \
	" WHERE machine_id IN (SELECT id FROM machine WHERE " IS_HISTORY("machine") \
	"  AND ($2::text IS NULL OR suite_id = (SELECT id FROM suite WHERE name = $2))))"
/* clang-format on */

struct error *overview_day(struct db *db, const char *suite, const char *day, struct daily_report **out)
{
	enum { RUN_COLUMN = 3, ORDER_COLUMN };
	static const char days_sql[] =
		"WITH " RUN_DAYS ","
		" chosen AS (SELECT coalesce($1::date, max(day), (now() AT TIME ZONE 'UTC')::date) AS day FROM dated)"
		" SELECT to_char(day, 'YYYY-MM-DD') AS day,"
		"  (SELECT to_char(max(day), 'YYYY-MM-DD') FROM dated WHERE day < chosen.day) earlier_day,"
		"  (SELECT to_char(min(day), 'YYYY-MM-DD') FROM dated WHERE day > chosen.day) later_day"
		" FROM chosen";
	/* A silent machine stands once: by its main line or, if it has none, by the branch that ran last. */
	static const char machines_sql[] =
		"WITH " RUN_DAYS ","
		" seen AS (SELECT machine_id, max(day) last_day, count(*) FILTER (WHERE day = $1::date) runs,"
		"   (array_agg(id ORDER BY position DESC, id DESC) FILTER (WHERE day = $1::date))[1] run,"
		"   (array_agg(id ORDER BY position, id) FILTER (WHERE day = $1::date AND tests > 0))[1] first"
		"  FROM dated"
		"  WHERE day <= $1::date"
		"  GROUP BY machine_id),"
		" active AS (SELECT seen.*,"
		"   row_number() OVER (PARTITION BY suite_id, name ORDER BY branch IS NULL DESC, last_day DESC, id DESC) place"
		"  FROM seen"
		"  JOIN machine ON id = machine_id)"
		" SELECT suite.name suite, machine.name machine, runs, run, run_order.name \"order\","
		"  coalesce((SELECT id"
		"   FROM run earlier"
		"   WHERE machine_id = machine.id AND position < latest.position AND tests > 0"
		"    AND (start_time AT TIME ZONE 'UTC')::date < $1::date"
		"   ORDER BY position DESC, id DESC"
		"   LIMIT 1), (SELECT id FROM run WHERE id = first AND position < latest.position)) before,"
		"  branch, to_char(last_day, 'YYYY-MM-DD') last_day, $1::date - last_day silent_days, machine.id machine_id"
		" FROM active"
		" JOIN machine ON machine.id = active.machine_id"
		" JOIN suite ON suite.id = machine.suite_id"
		" LEFT JOIN run latest ON latest.id = active.run"
		" LEFT JOIN run_order ON run_order.id = latest.order_id"
		" WHERE place = 1 OR runs > 0"
		" ORDER BY suite.name, machine.name, branch NULLS FIRST, machine.id";
	if (day && !is_day(day))
		return error_new(ERR_INPUT, "day: must be a date such as 2026-01-31, not \"%s\"", day);
	SCOPED(daily_report) report = NEW(struct daily_report);
	SCOPED(rows) machines = NULL;
	TRY(db_query(db, days_sql, DB_ARGS(db_text(day), db_text(suite)), &report->days));
	TRY(db_query(db, machines_sql, DB_ARGS(db_text(rows_text(report->days, 0, 0)), db_text(suite)), &machines));
	TRY(order_rows_new(db, TAKE(machines), RUN_COLUMN, ORDER_COLUMN, &report->machines));
	*out = TAKE(report);
	return NULL;
}

void daily_report_free(struct daily_report *report)
{
	if (!report)
		return;
	rows_free(report->days);
	order_rows_free(report->machines);
	free(report);
}

json_t *daily_report_json(const struct daily_report *report)
{
	json_t *object = rows_object(report->days, 0);
	json_put(object, "machines", order_rows_json(report->machines));
	return object;
}
