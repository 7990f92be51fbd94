#include "views/overview.h"

#include <time.h>

#include "db/pg/db.h"
#include "db/runs.h"

enum { DAY_LENGTH = sizeof "2026-01-31" - 1 };

struct error *overview_machines(struct db *db, json_t **out)
{
	static const char sql[] =
		"SELECT machine.id, suite.name suite, machine.name machine, machine.fields, runs, latest.id run,"
		"  run_order.name \"order\", tests, profiles, failed_profiles, last_heard,"
		"  now() - last_heard > greatest('36 hours', 2.5 * usual) quiet"
		" FROM machine JOIN suite ON suite.id = machine.suite_id,"
		" LATERAL (SELECT * FROM run WHERE machine_id = machine.id ORDER BY position DESC, id DESC LIMIT 1) latest"
		"  JOIN run_order ON run_order.id = latest.order_id,"
		" LATERAL (SELECT count(*) runs, max(end_time) last_heard FROM run WHERE machine_id = machine.id) whole,"
		" LATERAL (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY gap) usual FROM"
		"  (SELECT end_time - lag(end_time) OVER (ORDER BY end_time) gap FROM"
		"   (SELECT end_time FROM run WHERE machine_id = machine.id ORDER BY position DESC LIMIT 10) recent) gaps) rhythm"
		" ORDER BY suite.name, machine.name, machine.id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	*out = rows_objects(rows);
	return NULL;
}

static bool is_day(const char *text)
{
	struct tm parts = { 0 };
	char spelled[DAY_LENGTH + 1];
	return strptime(text, "%Y-%m-%d", &parts) && timegm(&parts) >= 0 &&
	       strftime(spelled, sizeof spelled, "%Y-%m-%d", &parts) && strcmp(spelled, text) == 0;
}

#define RUN_DAYS \
	"dated AS (SELECT id, machine_id, order_id, position, (start_time AT TIME ZONE 'UTC')::date AS day FROM run)"

struct error *overview_day(struct db *db, const char *day, json_t **out)
{
	static const char days_sql[] =
		"WITH " RUN_DAYS
		", chosen AS (SELECT coalesce($1::date, max(day), (now() AT TIME ZONE 'UTC')::date) AS day FROM dated)"
		" SELECT to_char(day, 'YYYY-MM-DD') AS day,"
		"  (SELECT to_char(max(day), 'YYYY-MM-DD') FROM dated WHERE day < chosen.day) earlier_day,"
		"  (SELECT to_char(min(day), 'YYYY-MM-DD') FROM dated WHERE day > chosen.day) later_day FROM chosen";
	static const char machines_sql[] =
		"WITH " RUN_DAYS ", active AS (SELECT machine_id, count(*) FILTER (WHERE day = $1::date) runs,"
		"  (array_agg(id ORDER BY position DESC, id DESC) FILTER (WHERE day = $1::date))[1] run,"
		"  (array_agg(id ORDER BY position, id) FILTER (WHERE day = $1::date))[1] first"
		"  FROM dated WHERE day BETWEEN $1::date - 7 AND $1::date GROUP BY machine_id)"
		" SELECT suite.name suite, machine.name machine, runs, run, run_order.name \"order\","
		"  coalesce((SELECT id FROM run earlier WHERE machine_id = machine.id AND position < latest.position"
		"   AND (start_time AT TIME ZONE 'UTC')::date < $1::date ORDER BY position DESC, id DESC LIMIT 1),"
		"   nullif(first, run)) before"
		" FROM active JOIN machine ON machine.id = active.machine_id JOIN suite ON suite.id = machine.suite_id"
		" LEFT JOIN run latest ON latest.id = active.run LEFT JOIN run_order ON run_order.id = latest.order_id"
		" ORDER BY suite.name, machine.name, machine.id";
	if (day && !is_day(day))
		return error_new(ERR_INPUT, "day: must be a date such as 2026-01-31, not \"%s\"", day);
	SCOPED(rows) days = NULL;
	SCOPED(rows) machines = NULL;
	TRY(db_query(db, days_sql, DB_ARGS(db_text(day)), &days));
	TRY(db_query(db, machines_sql, DB_ARGS(db_text(rows_text(days, 0, 0))), &machines));
	*out = rows_object(days, 0);
	json_put(*out, "machines", rows_objects(machines));
	return NULL;
}

struct error *overview_run(struct db *db, int64_t id, json_t **out)
{
	AUTO_JSON runs = NULL;
	SCOPED(rows) fields = NULL;
	TRY(runs_list(db, &(struct runs_query){ .id = id }, &runs));
	TRY(db_query(db, "SELECT fields, machine_fields FROM run WHERE id = $1", DB_ARGS(db_i64(id)), &fields));
	if (!json_array_size(runs) || !rows_count(fields))
		return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, id);
	*out = json_incref(json_array_get(runs, 0));
	json_object_update_new(*out, rows_object(fields, 0));
	return NULL;
}
