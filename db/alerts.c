#include "db/alerts.h"

#include "db/arrivals.h"
#include "db/mutes.h"
#include "db/pg/columns.h"
#include "db/queue.h"
#include "model/branch.h"

/* With the queue's delays between them, the tries span about an hour. */
enum { DELIVERY_TRIES = 20 };

struct error *alert_not_found(const char *name)
{
	return error_new(ERR_NOT_FOUND, "there is no alert named '%s'; `alert list` shows them", name);
}

struct error *alert_add(struct db *db, const struct alert *alert)
{
	static const char sql[] =
		"INSERT INTO alert (name, format, url, secret, mail_from, mail_to, on_run, on_regression,"
		"  suite, machine, link, gather)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
		" ON CONFLICT DO NOTHING";
	AUTO_DB_ARRAY to = db_array_of_texts(alert->mail_to);
	uint64_t added;
	TRY(db_exec(db, sql,
		    DB_ARGS(db_text(alert->name), db_text(alert->format), db_text(alert->url), db_text(alert->secret),
			    db_text(alert->mail_from), db_array(&to), db_bool(alert->on_run),
			    db_bool(alert->on_regression), db_text(alert->suite), db_text(alert->machine),
			    db_text(alert->link), db_i64(alert->gather)),
		    &added));
	return added ? NULL : error_new(ERR_CONFLICT, "there is already an alert named '%s'", alert->name);
}

struct error *alert_remove(struct db *db, const char *name)
{
	uint64_t removed;
	TRY(db_exec(db, "DELETE FROM alert WHERE name = $1", DB_ARGS(db_text(name)), &removed));
	return removed ? NULL : alert_not_found(name);
}

struct error *alerts_list(struct db *db, struct rows **out)
{
	static const char sql[] = "SELECT name, format, substring(url FROM '://(?:[^/?#]*@)?([^/?#]*)') AS host,"
				  "  mail_to AS to, on_run, on_regression, suite, machine, link, gather"
				  " FROM alert"
				  " ORDER BY name";
	return db_query(db, sql, DB_NO_ARGS, out);
}

/* An alert that listens to one machine. */
struct listener {
	int64_t alert_id, machine_id;
	const char *name;
	bool on_run, on_regression;
	double gather;
	double live_since, seen_until; /* As for arrivals_news(). */
};

/* Runs a statement that adds notices, and returns the id and a few words for each. */
static struct error *queue_notices(struct db *db, const struct listener *listener, double delay, const char *sql,
				   struct db_args args)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, args, &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		AUTO_JSON payload = json_pack("{sI}", "notice", (json_int_t)rows_i64(rows, row, 0));
		AUTO_FREE char *label = xasprintf("%s: %s", listener->name, rows_text(rows, row, 1));
		const struct job_request request = {
			.kind = ALERT_JOB, .payload = payload, .label = label, .delay = delay, .tries = DELIVERY_TRIES
		};
		TRY(job_add(db, &request, NULL, NULL));
	}
	return NULL;
}

static struct error *queue_runs(struct db *db, const struct listener *listener, const struct arrivals *arrivals)
{
	static const char sql[] = "INSERT INTO alert_notice (alert_id, run_id)"
				  " SELECT $1, id FROM run WHERE id = ANY ($2) ORDER BY id FOR KEY SHARE"
				  " ON CONFLICT DO NOTHING"
				  " RETURNING id, 'run ' || run_id";
	AUTO_DB_ARRAY runs = { .type = DB_I64 };
	vector_for_each(arrival, &arrivals->list)
		if (arrival->is_newest && !arrival->is_copy && arrival->stored > listener->seen_until)
			db_array_add(&runs, db_i64(arrival->run));
	return queue_notices(db, listener, 0, sql, DB_ARGS(db_i64(listener->alert_id), db_array(&runs)));
}

static struct error *queue_regressions(struct db *db, const struct listener *listener, const struct arrivals *arrivals)
{
	/*
	 * The notices are taken in sorted order, so that two machines' analyses cannot deadlock. Updating one that is
	 * still gathering keeps it from being sent before this commits. xmax is 0 in a row that was inserted.
	 */
	static const char sql[] =
		"WITH untold AS ("
		"  SELECT step.id, step.order_id, " STEP_IS_MUTED " muted"
		"  FROM step"
		"  JOIN run_order ON run_order.id = step.order_id"
		"  JOIN unnest($3, $4) news(order_id, since) ON news.order_id = coalesce(last_order_id, step.order_id)"
		"  WHERE machine_id = $2 AND verdict = 'regressed' AND status = 'confirmed' AND triage = 'new'"
		"   AND fixed_order_id IS NULL AND confirmed_at >= since AND (kind <> 'drift' OR confirmed_at >= $5)"
		"   AND NOT EXISTS (SELECT FROM alert_step WHERE step_id = step.id AND alert_id = $1)"
		"  FOR KEY SHARE OF step, run_order),"
		" notice AS ("
		"  INSERT INTO alert_notice (alert_id, order_id, gathering)"
		"  SELECT $1, order_id, true FROM untold WHERE NOT muted GROUP BY order_id ORDER BY order_id"
		"  ON CONFLICT (alert_id, order_id) WHERE gathering DO UPDATE SET gathering = true"
		"  RETURNING id, order_id, xmax = 0 AS is_new),"
		" told AS ("
		"  INSERT INTO alert_step (step_id, alert_id, notice_id)"
		"  SELECT untold.id, $1, notice.id"
		"  FROM untold"
		"  LEFT JOIN notice ON notice.order_id = untold.order_id AND NOT muted)"
		" SELECT id, 'regressions at ' || (SELECT name FROM run_order WHERE id = order_id)"
		" FROM notice"
		" WHERE is_new"
		" ORDER BY id";
	struct news news = arrivals_news(arrivals, listener->live_since, listener->seen_until);
	AUTO_DB_COLUMNS orders = DB_COLUMNS(DB_I64, DB_TIME);
	vector_for_each(order, &news.orders)
		db_columns_add_row(&orders, DB_ARGS(db_i64(order->order_id), db_time(order->confirmed_since)));
	vector_clear(&news.orders);
	return queue_notices(db, listener, listener->gather, sql,
			     DB_ARGS(db_i64(listener->alert_id), db_i64(listener->machine_id), db_column(&orders, 0),
				     db_column(&orders, 1), db_time(news.drifts_since)));
}

static struct error *queue_for(struct db *db, const struct listener *listener, const struct arrivals *arrivals)
{
	static const char sql[] = "INSERT INTO alert_progress (alert_id, machine_id, stored_at)"
				  " VALUES ($1, $2, $3)"
				  " ON CONFLICT (machine_id, alert_id) DO UPDATE SET stored_at = $3";
	double latest = 0;
	vector_for_each(arrival, &arrivals->list)
		latest = MAX(latest, arrival->stored);
	if (latest <= listener->seen_until)
		return NULL;
	if (listener->on_run)
		TRY(queue_runs(db, listener, arrivals));
	if (listener->on_regression)
		TRY(queue_regressions(db, listener, arrivals));
	/* A run that was stored during this analysis must still be new at its own. */
	if (!arrivals->is_analysed)
		return NULL;
	return db_exec(db, sql, DB_ARGS(db_i64(listener->alert_id), db_i64(listener->machine_id), db_time(latest)),
		       NULL);
}

struct error *alerts_queue(struct db *db, int64_t machine_id)
{
	/* Here and above, FOR KEY SHARE skips rows that are deleted meanwhile, so that no foreign key fails. */
	static const char sql[] =
		"SELECT a.id, a.name, on_run, on_regression, gather, live_since, coalesce(p.stored_at, live_since), branch"
		" FROM machine m"
		" JOIN suite s ON s.id = m.suite_id"
		" JOIN alert a ON coalesce(a.suite = s.name, true) AND coalesce(a.machine = m.name, true)"
		" LEFT JOIN alert_progress p ON p.alert_id = a.id AND p.machine_id = m.id"
		" WHERE m.id = $1"
		" ORDER BY a.id"
		" FOR KEY SHARE OF a";
	SCOPED(rows) rows = NULL;
	AUTO_ARRIVALS arrivals = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	if (rows_count(rows))
		TRY(arrivals_load(db, machine_id, &arrivals));
	for (size_t row = 0; row < rows_count(rows); row++) {
		const struct listener listener = {
			.alert_id = rows_i64(rows, row, 0),
			.machine_id = machine_id,
			.name = rows_text(rows, row, 1),
			.on_run = rows_bool(rows, row, 2),
			/* What a merge brought in is told of at the merge. */
			.on_regression = rows_bool(rows, row, 3) && !branch_is_merged(rows_text(rows, row, 7)),
			.gather = rows_double(rows, row, 4),
			.live_since = rows_double(rows, row, 5),
			.seen_until = rows_double(rows, row, 6),
		};
		TRY(queue_for(db, &listener, &arrivals));
	}
	return NULL;
}
