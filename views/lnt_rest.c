#include "views/lnt_rest.h"

#include "base/json_stream.h"
#include "db/pg/db.h"

struct error *lnt_write_tests(struct db *db, const struct suite *suite, struct buffer *out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT id, name FROM test WHERE suite_id = $1 ORDER BY id", DB_ARGS(db_i64(suite->id)),
		     &rows));
	stream_open(out, "tests", '[');
	for (size_t row = 0; row < rows_count(rows); row++) {
		stream_open(out, NULL, '{');
		stream_integer(out, "id", rows_i64(rows, row, 0));
		stream_text(out, "name", rows_text(rows, row, 1));
		stream_close(out, '}');
	}
	stream_close(out, ']');
	return NULL;
}

struct error *lnt_list_runs(struct db *db, int64_t machine, json_t **out)
{
	static const char sql[] = "SELECT r.id, r.order_id, o.name AS order, r.fields,"
				  "   extract(epoch FROM r.start_time)::float8 AS start_time,"
				  "   extract(epoch FROM r.end_time)::float8 AS end_time"
				  " FROM run r JOIN run_order o ON o.id = r.order_id"
				  " WHERE r.machine_id = $1 ORDER BY r.position, r.id";
	return db_query_objects(db, sql, DB_ARGS(db_i64(machine)), out);
}

struct error *lnt_order_name(struct db *db, const struct suite *suite, int64_t id, char **out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT name FROM run_order WHERE suite_id = $1 AND id = $2",
		     DB_ARGS(db_i64(suite->id), db_i64(id)), &rows));
	if (rows_count(rows) == 0)
		return error_new(ERR_NOT_FOUND, "the suite %s has no order with the id %" PRId64, suite->name, id);
	*out = xstrdup(rows_text(rows, 0, 0));
	return NULL;
}

struct error *lnt_graph(struct db *db, const struct suite *suite, const struct lnt_graph_query *query, json_t **out)
{
	static const char sql[] =
		"SELECT \"order\", value, date, run FROM ("
		"  SELECT o.name AS order, coalesce(to_json(v.hash), to_json(v.number)) AS value, r.id AS run,"
		"    to_char(r.start_time AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS') AS date, r.position, v.sample"
		"  FROM run r JOIN run_order o ON o.id = r.order_id JOIN result x ON x.run_id = r.id AND x.test_id = $2,"
		"    unnest(x.metrics, x.samples, x.numbers, x.hashes) AS v (metric, sample, number, hash)"
		"  WHERE r.machine_id = $1 AND v.metric = $3 AND v.number - v.number = 0 AND NOT EXISTS ("
		"    SELECT FROM unnest(x.metrics, x.samples, x.numbers) AS s (metric, sample, number)"
		"    WHERE s.metric = $4 AND s.sample = v.sample AND s.number <> 0)"
		"  ORDER BY r.position DESC, r.id DESC, v.sample DESC LIMIT $5) latest"
		" ORDER BY position, run, sample";
	int64_t known;
	TRY(db_query_i64(db, "SELECT true FROM test WHERE suite_id = $1 AND id = $2",
			 DB_ARGS(db_i64(suite->id), db_i64(query->test)), &known));
	if (!known)
		return error_new(ERR_NOT_FOUND, "the suite %s has no test with the id %" PRId64, suite->name,
				 query->test);
	int64_t metric = query->metric - suite->metrics.items;
	int64_t status = query->status ? query->status - suite->metrics.items : -1;
	return db_query_objects(db, sql,
				DB_ARGS(db_i64(query->machine), db_i64(query->test), db_i64(metric), db_i64(status),
					db_id(query->limit)),
				out);
}
