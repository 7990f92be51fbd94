#include "db/metric_settings.h"

#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/pg/db.h"
#include "db/regressions.h"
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

#define STEP_IS_OF_METRIC \
	"metric = $2 AND kind <> 'failure' AND machine_id IN (SELECT id FROM machine WHERE suite_id = $1)"

/* The analysis only sees the recent steps of watched metrics, so the others are put right here. */
static struct error *correct_steps(struct db *db, int64_t suite_id, const struct suite_metric *before,
				   const struct suite_metric *after)
{
	static const char turn[] = "UPDATE step"
				   " SET verdict = CASE verdict WHEN 'regressed' THEN 'improved' ELSE 'regressed' END"
				   " WHERE " STEP_IS_OF_METRIC;
	static const char withdraw[] = "DELETE FROM step WHERE " STEP_IS_OF_METRIC " AND NOT " STEP_IS_KEPT;
	if (before->bigger_is_better != after->bigger_is_better)
		TRY(db_exec(db, turn, DB_ARGS(db_i64(suite_id), db_text(after->name)), NULL));
	return metric_is_watched(after) ? NULL
					: db_exec(db, withdraw, DB_ARGS(db_i64(suite_id), db_text(after->name)), NULL);
}

struct error *metric_settings_save(struct db *db, const struct metric_settings *settings)
{
	static const char sql[] = "UPDATE metric SET"
				  "  threshold = nullif(coalesce($3, threshold), 0),"
				  "  statistic = coalesce($4, statistic),"
				  "  gates = coalesce($5, gates),"
				  "  bigger_is_better = $6,"
				  "  watch = $7"
				  " WHERE suite_id = $1 AND name = $2";
	SCOPED(transaction) transaction = NULL;
	SCOPED(suite) suite = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(lock_metrics(db));
	TRY(suite_load(db, settings->suite, &suite));
	const struct suite_metric *metric = suite_find_metric(suite, settings->metric);
	if (!metric || metric->type != METRIC_REAL)
		return unknown_metric(suite, settings->metric);
	struct suite_metric changed = *metric;
	if (settings->bigger_is_better) {
		changed.bigger_is_better = *settings->bigger_is_better;
		changed.watch = metric->watch == WATCH_UNDECIDED ? WATCH_YES : metric->watch;
	}
	changed.watch = settings->watch ? *settings->watch : changed.watch;
	TRY(db_exec(db, sql,
		    DB_ARGS(db_i64(suite->id), db_text(metric->name),
			    settings->threshold ? db_double(*settings->threshold) : db_null(DB_DOUBLE),
			    db_text(settings->use_median ? statistic_name(*settings->use_median) : NULL),
			    settings->gates ? db_bool(*settings->gates) : db_null(DB_BOOL),
			    db_bool(changed.bigger_is_better), db_text(metric_watch_name(changed.watch))),
		    NULL));
	TRY(correct_steps(db, suite->id, metric, &changed));
	if (changed.watch != metric->watch || changed.bigger_is_better != metric->bigger_is_better ||
	    (settings->threshold && *settings->threshold != metric->threshold) ||
	    (settings->use_median && *settings->use_median != metric->use_median))
		TRY(queue_recent_orders(db, suite->id));
	return db_commit(TAKE(transaction));
}
