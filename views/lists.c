#include "views/lists.h"

#include "db/pg/db.h"

struct error *machines_list(struct db *db, const char *suite, json_t **out)
{
	static const char sql[] =
		"SELECT m.id, s.name suite, m.name, m.fields,"
		"  (SELECT count(*) FROM run WHERE machine_id = m.id) runs,"
		"  (SELECT coalesce(json_agg(json_build_object("
		"    'time', to_char(time AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"'),"
		"    'run', run_id, 'field', field, 'before', before, 'after', after) ORDER BY time, id), '[]')"
		"   FROM machine_change"
		"   WHERE machine_id = m.id) history"
		" FROM machine m"
		" JOIN suite s ON s.id = suite_id"
		" WHERE $1 IS NULL OR s.name = $1"
		" ORDER BY m.name, m.id";
	return db_query_objects(db, sql, DB_ARGS(db_text(suite)), out);
}

struct error *suites_list(struct db *db, json_t **out)
{
	static const char sql[] =
		"SELECT name,"
		"  (SELECT count(*) FROM run JOIN machine m ON m.id = machine_id WHERE m.suite_id = suite.id) runs,"
		"  order_fields, run_fields, machine_fields,"
		"  (SELECT coalesce(jsonb_agg(to_jsonb(metric) - 'suite_id' - 'position' ORDER BY position), '[]')"
		"   FROM metric"
		"   WHERE suite_id = suite.id) metrics"
		" FROM suite"
		" ORDER BY name";
	return db_query_objects(db, sql, DB_NO_ARGS, out);
}

struct error *baselines_list(struct db *db, json_t **out)
{
	static const char sql[] = "SELECT baseline.name, suite.name suite, run_order.name \"order\""
				  " FROM baseline"
				  " JOIN suite ON suite.id = suite_id"
				  " JOIN run_order ON run_order.id = order_id"
				  " ORDER BY suite.name, baseline.name";
	return db_query_objects(db, sql, DB_NO_ARGS, out);
}

struct error *tokens_list(struct db *db, json_t **out)
{
	static const char sql[] = "SELECT id, name, scope, machines, created_at, used_at"
				  " FROM token"
				  " ORDER BY id";
	return db_query_objects(db, sql, DB_NO_ARGS, out);
}
