#include "db/suites.h"

#include "db/locks.h"
#include "db/pg/db.h"

struct error *suite_load(struct db *db, const char *name, struct suite **out)
{
	static const char sql[] =
		"SELECT id, order_fields, run_fields, machine_fields, metric.name, type, display_name, unit,"
		"  unit_abbrev, bigger_is_better, ignore_same_hash, threshold, statistic = 'median', gates,"
		"  main_branch, commit_url, range_url, watch"
		" FROM suite"
		" LEFT JOIN metric ON suite_id = id"
		" WHERE suite.name = $1"
		" ORDER BY position";
	SCOPED(suite) suite = suite_new(name ?: DEFAULT_SUITE);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(suite->name)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no suite %s: add its schema with `perfledger suite add`",
				 suite->name);
	struct arena *arena = &suite->arena;
	suite->id = rows_i64(rows, 0, 0);
	suite->order_fields = rows_texts(rows, 0, 1, arena);
	suite->run_fields = rows_texts(rows, 0, 2, arena);
	suite->machine_fields = rows_texts(rows, 0, 3, arena);
	suite->main_branch = arena_text(arena, rows_text(rows, 0, 14));
	suite->commit_url = arena_text(arena, rows_text(rows, 0, 15));
	suite->range_url = arena_text(arena, rows_text(rows, 0, 16));
	for (size_t i = 0; i < rows_count(rows) && !rows_is_null(rows, i, 4); i++) {
		struct suite_metric metric = {
			.name = arena_text(arena, rows_text(rows, i, 4)),
			.display_name = arena_text(arena, rows_text(rows, i, 6)),
			.unit = arena_text(arena, rows_text(rows, i, 7)),
			.unit_abbrev = arena_text(arena, rows_text(rows, i, 8)),
			.bigger_is_better = rows_bool(rows, i, 9),
			.ignore_same_hash = rows_bool(rows, i, 10),
			.threshold = rows_double(rows, i, 11),
			.use_median = rows_bool(rows, i, 12),
			.never_gates = !rows_bool(rows, i, 13),
		};
		metric_type_parse(rows_text(rows, i, 5), &metric.type);
		metric_watch_parse(rows_text(rows, i, 17), &metric.watch);
		vector_push(&suite->metrics, metric);
	}
	*out = TAKE(suite);
	return NULL;
}

static struct error *save_metric(struct db *db, int64_t suite_id, const struct suite_metric *metric)
{
	static const char sql[] =
		"INSERT INTO metric (suite_id, position, name, type, display_name, unit, unit_abbrev, bigger_is_better,"
		"  ignore_same_hash, watch)"
		" SELECT $1, count(*), $2, $3, $4, $5, $6, $7, $8, $9 FROM metric WHERE suite_id = $1"
		" ON CONFLICT (suite_id, name) DO UPDATE"
		" SET (display_name, unit, unit_abbrev, bigger_is_better, ignore_same_hash) = ($4, $5, $6, $7, $8)"
		" WHERE metric.type = $3";
	uint64_t changed;
	TRY(db_exec(db, sql,
		    DB_ARGS(db_i64(suite_id), db_text(metric->name), db_text(metric_type_name(metric->type)),
			    db_text(metric->display_name), db_text(metric->unit), db_text(metric->unit_abbrev),
			    db_bool(metric->bigger_is_better), db_bool(metric->ignore_same_hash),
			    db_text(metric_watch_name(metric->watch))),
		    &changed));
	return changed ? NULL : error_new(ERR_CONFLICT, "the type of the metric %s cannot change", metric->name);
}

struct error *suite_save_additions(struct db *db, const struct suite *suite, size_t first)
{
	for (size_t i = first; i < suite->metrics.count; i++)
		TRY(save_metric(db, suite->id, &suite->metrics.items[i]));
	return NULL;
}

struct error *suite_save(struct db *db, const struct suite *suite, bool *created)
{
	static const char sql[] =
		"INSERT INTO suite (name, order_fields, run_fields, machine_fields)"
		" VALUES ($1, $2, $3, $4)"
		" ON CONFLICT (name) DO UPDATE SET"
		"  run_fields = suite.run_fields || ARRAY(SELECT f FROM unnest($3) f WHERE f <> ALL (suite.run_fields)),"
		"  machine_fields = suite.machine_fields || ARRAY(SELECT f FROM unnest($4) f WHERE f <> ALL (suite.machine_fields))"
		" WHERE suite.order_fields = $2"
		" RETURNING id, xmax = 0"; /* xmax is 0 in a row that was inserted and not updated. */
	AUTO_DB_ARRAY order = db_array_of_texts(suite->order_fields);
	AUTO_DB_ARRAY run = db_array_of_texts(suite->run_fields);
	AUTO_DB_ARRAY machine = db_array_of_texts(suite->machine_fields);
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_metrics(db));
	TRY(db_query(db, sql, DB_ARGS(db_text(suite->name), db_array(&order), db_array(&run), db_array(&machine)),
		     &rows));
	if (!rows_count(rows))
		return error_new(ERR_CONFLICT, "the order fields of the suite %s cannot change", suite->name);
	vector_for_each(metric, &suite->metrics)
		TRY(save_metric(db, rows_i64(rows, 0, 0), metric));
	if (created)
		*created = rows_bool(rows, 0, 1);
	return db_commit(TAKE(transaction));
}

struct error *suite_is_only_default(struct db *db, bool *out)
{
	int64_t others;
	TRY(db_query_i64(db, "SELECT count(*) FROM suite WHERE name <> $1", DB_ARGS(db_text(DEFAULT_SUITE)), &others));
	*out = !others;
	return NULL;
}
