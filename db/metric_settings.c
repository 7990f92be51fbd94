#include "db/metric_settings.h"

#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/pg/db.h"
#include "db/suites.h"
#include "model/value.h"

enum { ORDERS_ANALYSED_AGAIN = 32 };

static struct error *unknown_metric(const struct suite *suite, const char *name)
{
	AUTO_BUFFER names = { 0 };
	vector_for_each(metric, &suite->metrics)
		if (metric->type == METRIC_REAL)
			buffer_printf(&names, "%s%s", names.size ? ", " : "", metric->name);
	return error_new(ERR_NOT_FOUND, "the suite %s has no metric %s of the type Real: it has %s", suite->name, name,
			 names.size ? buffer_text(&names) : "none");
}

static struct error *queue_recent_orders(struct db *db, int64_t suite_id)
{
	static const char sql[] = "SELECT machine.id, order_id"
				  " FROM machine, LATERAL (SELECT DISTINCT position, order_id"
				  "  FROM run"
				  "  WHERE machine_id = machine.id"
				  "  ORDER BY position DESC LIMIT $2) recent"
				  " WHERE suite_id = $1";
	SCOPED(rows) orders = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite_id), db_i64(ORDERS_ANALYSED_AGAIN)), &orders));
	for (size_t row = 0; row < rows_count(orders); row++)
		TRY(analysis_queue(db, rows_i64(orders, row, 0), rows_i64(orders, row, 1)));
	return NULL;
}

struct error *metric_settings_save(struct db *db, const struct metric_settings *settings)
{
	static const char sql[] = "UPDATE metric SET"
				  "  threshold = nullif(coalesce($3, threshold), 0),"
				  "  statistic = coalesce($4, statistic),"
				  "  gates = coalesce($5, gates)"
				  " WHERE suite_id = $1 AND name = $2";
	SCOPED(transaction) transaction = NULL;
	SCOPED(suite) suite = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(suite_load(db, settings->suite, &suite));
	const struct suite_metric *metric = suite_find_metric(suite, settings->metric);
	if (!metric || metric->type != METRIC_REAL)
		return unknown_metric(suite, settings->metric);
	TRY(db_exec(db, sql,
		    DB_ARGS(db_i64(suite->id), db_text(metric->name),
			    settings->threshold ? db_double(*settings->threshold) : db_null(DB_DOUBLE),
			    db_text(settings->use_median ? statistic_name(*settings->use_median) : NULL),
			    settings->gates ? db_bool(*settings->gates) : db_null(DB_BOOL)),
		    NULL));
	if ((settings->threshold && *settings->threshold != metric->threshold) ||
	    (settings->use_median && *settings->use_median != metric->use_median))
		TRY(queue_recent_orders(db, suite->id));
	return db_commit(TAKE(transaction));
}
